// The checks that every call goes through, and the choice of method.
#include "smalti/bilateral.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/execution.h"
#include "methods/bilateral/direct.h"
#include "methods/bilateral/histogram.h"
#include "smalti/error.h"

namespace smalti {
namespace bilateral_filter {
namespace {

void check_images(const Raster& image, const Raster& guide, const Raster& out) {
  if (guide.width != image.width || guide.height != image.height) {
    throw InputError(fmt::format("the image is {} x {} pixels, but the guide is {} x {}",
                                 image.width, image.height, guide.width, guide.height));
  }
  if (out.width != image.width || out.height != image.height || out.channels != image.channels) {
    throw InputError(fmt::format(
        "the image is {} x {} pixels of {} channels, but the output is {} x {} of {}", image.width,
        image.height, image.channels, out.width, out.height, out.channels));
  }
  if (out.height > 1 && std::abs(out.stride) < out.width * out.pixel_bytes()) {
    throw InputError("the output's rows overlap each other");
  }
  if (image.is_float() && image.has_alpha()) {
    const Span alpha = finite_span(image, image.channels - 1, 1);
    if (alpha.low < 0 || alpha.high > 65535) {
      throw InputError(fmt::format(
          "the last of {} channels is alpha, from 0 to at most 65535, but it runs from {:g} to "
          "{:g}; filter other kinds of channel one at a time",
          image.channels, alpha.low, alpha.high));
    }
  }
}

bool overlap(const Raster& a, const Raster& b) {
  const auto bounds = [](const Raster& raster) {
    const auto top = reinterpret_cast<std::uintptr_t>(raster.at(0, 0));
    const auto bottom = reinterpret_cast<std::uintptr_t>(raster.at(0, raster.height - 1));
    return std::pair(std::min(top, bottom),
                     std::max(top, bottom) + raster.width * raster.pixel_bytes());
  };
  return bounds(a).first < bounds(b).second && bounds(b).first < bounds(a).second;
}

/// Points `raster` at a copy of its samples, which the result owns.
Image<std::byte> detach(Raster& raster) {
  Image<std::byte> copy(raster.width, raster.height, static_cast<int>(raster.pixel_bytes()));
  const std::ptrdiff_t row_bytes = copy.view().stride;
  for (int y = 0; y < raster.height; ++y) std::copy_n(raster.at(0, y), row_bytes, copy.row(y));
  raster.data = copy.row(0);
  raster.stride = row_bytes;
  return copy;
}

template <class T>
BilateralSummary filter(ImageView<const T> image, const BilateralGuide& guide, ImageView<T> out,
                        const BilateralOptions& options, const Context& context) {
  Images images{checked_raster(image, "the image"), checked_raster(guide, "the guide"),
                OutputRaster(out)};
  const Raster written = checked_raster(ImageView<const T>(out), "the output");
  check_images(images.image, images.guide, written);
  const Settings settings(options, images.guide);

  const bool plain = images.plain();
  Image<std::byte> image_copy;
  Image<std::byte> guide_copy;
  if (overlap(images.image, written)) image_copy = detach(images.image);
  if (plain) images.guide = images.image;
  if (overlap(images.guide, written)) guide_copy = detach(images.guide);

  BilateralSummary summary{"cpu"};
  if (options.method == BilateralMethod::kDirect) {
    run_job(context, [&] { summary = filter_directly(images, settings, context); });
  } else {
    run_on_processor("the histogram method", context,
                     [&] { filter_by_histograms(images, settings, context); });
  }
  return summary;
}

}  // namespace
}  // namespace bilateral_filter

BilateralSummary bilateral(ImageView<const std::uint8_t> image, ImageView<std::uint8_t> out,
                           const BilateralOptions& options, const Context& context) {
  return bilateral_filter::filter(image, image, out, options, context);
}

BilateralSummary bilateral(ImageView<const std::uint16_t> image, ImageView<std::uint16_t> out,
                           const BilateralOptions& options, const Context& context) {
  return bilateral_filter::filter(image, image, out, options, context);
}

BilateralSummary bilateral(ImageView<const float> image, ImageView<float> out,
                           const BilateralOptions& options, const Context& context) {
  return bilateral_filter::filter(image, image, out, options, context);
}

BilateralSummary joint_bilateral(ImageView<const std::uint8_t> image, const BilateralGuide& guide,
                                 ImageView<std::uint8_t> out, const BilateralOptions& options,
                                 const Context& context) {
  return bilateral_filter::filter(image, guide, out, options, context);
}

BilateralSummary joint_bilateral(ImageView<const std::uint16_t> image, const BilateralGuide& guide,
                                 ImageView<std::uint16_t> out, const BilateralOptions& options,
                                 const Context& context) {
  return bilateral_filter::filter(image, guide, out, options, context);
}

BilateralSummary joint_bilateral(ImageView<const float> image, const BilateralGuide& guide,
                                 ImageView<float> out, const BilateralOptions& options,
                                 const Context& context) {
  return bilateral_filter::filter(image, guide, out, options, context);
}

}  // namespace smalti
