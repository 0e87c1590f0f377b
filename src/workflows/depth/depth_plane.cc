#include "workflows/depth/depth_plane.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "smalti/error.h"
#include "workflows/depth/samples.h"

namespace smalti::filter_files {
namespace {

/// Lossy formats tint grey by less than this many levels on average.
constexpr double kTint = 2;

/// False if the image is in colour.
template <class T>
bool extract_grey(ImageView<const T> image, ImageView<T> out) {
  double tint = 0;
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const T* pixel = &image(x, y);
      out(x, y) = pixel[0];
      if (image.channels < 3 || (pixel[0] == pixel[1] && pixel[1] == pixel[2])) continue;
      const double red = pixel[0], green = pixel[1], blue = pixel[2];
      if constexpr (std::is_integral_v<T>) {
        tint += (std::abs(red - green) + std::abs(blue - green)) / 2;
        out(x, y) = static_cast<T>(std::lround(0.299 * red + 0.587 * green + 0.114 * blue));
      } else if (!std::isnan(red + green + blue)) {
        return false;
      }
    }
  }
  return tint <= kTint * static_cast<double>(image.pixels());
}

/// The mean distance of the chroma from that in the middle: depth files hold any constant there.
template <class T>
double chroma_spread(ImageView<const T> yuv) {
  double sum = 0;
  for (int y = 0; y < yuv.height; ++y) {
    for (int x = 0; x < yuv.width; ++x) {
      for (const int c : {1, 2})
        sum += std::abs(yuv(x, y, c) - yuv(yuv.width / 2, yuv.height / 2, c));
    }
  }
  return sum / 2 / static_cast<double>(yuv.pixels());
}

}  // namespace

Rectangle part_of(int width, int height, Part part, const std::string& name) {
  if (part == Part::kWhole) return {0, 0, width, height};
  if (width % 2 != 0) {
    throw InputError(
        fmt::format("{} is {} pixels wide, which is not two equal halves", name, width));
  }
  return {part == Part::kLeft ? 0 : width / 2, 0, width / 2, height};
}

int coded_bits(const FrameSource& source, const Samples& depth) {
  if (shape_of(depth).type == SampleType::kUint8) return 8;
  const int bits = source.format().samples.bits;
  return source.kind() == FrameSource::Kind::kVideo && bits < 16 ? bits : 0;
}

void require_same_scale(const FrameSource& result, const FrameSource& truth) {
  const auto bits = [](const FrameSource& source) { return source.format().samples.bits; };
  const auto [fewer, more] = std::minmax({bits(result), bits(truth)});
  // A 16-bit still is the only kind that holds the values of a 10-bit video.
  if (fewer == more || more > 16 || (fewer > 8 && more == 16)) return;
  throw InputError(fmt::format("{} has {} bits, but {} has {}", result.name(), bits(result),
                               truth.name(), bits(truth)));
}

void DepthPlane::load(const FrameSource& source, const SourceFrame& frame, Part part) {
  source.load_samples(frame, source.format().samples.model == ColourModel::kRgb ? 3 : 1, stored_);
  is_stored_ = part == Part::kWhole && shape_of(stored_.samples).channels == 1;
  if (is_stored_) return;
  const std::string name = frame_name(source, frame);
  std::visit(
      [&]<class T>(const Image<T>& image) {
        const auto from = image.view().crop(part_of(image.width(), image.height(), part, name));
        if (extract_grey(from, reshape<T>(extracted_, from.width, from.height, 1))) return;
        constexpr const char* kParts[] = {"", "the left half of ", "the right half of "};
        throw InputError(fmt::format("{}{} is in colour, but depth must be grey",
                                     kParts[static_cast<int>(part)], name));
      },
      stored_.samples);
}

void warn_of_colour(const FrameSource& source, const SourceFrame& frame, Part part,
                    std::vector<std::string>& warnings) {
  const VideoFormat& format = source.format();
  if (format.samples.model != ColourModel::kYuv) return;
  StoredImage yuv;
  source.load_samples(frame, 3, yuv);
  const Rectangle area = part_of(format.width, format.height, part, source.name());
  const double spread = std::visit(
      [&](const auto& image) { return chroma_spread(image.view().crop(area)); }, yuv.samples);
  if (spread <= std::ldexp(kTint, format.samples.bits - 8)) return;
  warnings.push_back(
      fmt::format("the depth in {} has colours, which are ignored: are depth and "
                  "colour the right way round?",
                  source.name()));
}

}  // namespace smalti::filter_files
