#include "methods/nuclei/resampler.h"

#include <algorithm>
#include <cmath>

#include "methods/nuclei/resampler_kernels.h"
#include "smalti/error.h"

namespace smalti::nuclei {
namespace {

/// The part of a window that lies in the frame, along one axis.
class Axis {
 public:
  Axis(int start, int length, int frame_length, double step, int level_length)
      : begin_(std::max(start, 0)),
        end_(std::min(start + length, frame_length)),
        step_(step),
        reach_(std::max(step, 1.0)),
        last_(level_length - 1) {}

  int begin() const { return begin_; }
  int size() const { return end_ - begin_; }
  int source_begin() const { return pixel_at(std::floor(start_of(begin_))); }
  int source_size() const {
    return pixel_at(std::ceil(start_of(end_ - 1) + reach_) - 1) + 1 - source_begin();
  }
  /// Whether each output is the plain mean of `factor` source pixels.
  bool shrinks_by(int factor) const { return step_ == factor && end_ * factor <= last_ + 1; }

  /// Past the level's ends, its first and last pixels repeat.
  Taps taps() const {
    Taps taps{static_cast<int>(std::ceil(reach_)) + 1};
    const int origin = source_begin();
    for (int i = begin_; i < end_; ++i) {
      const double start = start_of(i);
      const int first = pixel_at(std::floor(start));
      taps.first.push_back(first - origin);
      int given = 0;
      for (int pixel = first; pixel < first + taps.count; ++pixel) {
        const double share = pixel >= last_ ? 1 : std::min((pixel + 1 - start) / reach_, 1.0);
        const int due = static_cast<int>(std::lround(share * Taps::kWhole));
        taps.weights.push_back(due - given);
        given = due;
      }
    }
    return taps;
  }

 private:
  double start_of(int output) const { return (output + 0.5) * step_ - reach_ / 2; }
  int pixel_at(double place) const { return static_cast<int>(std::clamp<double>(place, 0, last_)); }

  int begin_;
  int end_;
  double step_;
  double reach_;
  int last_;
};

struct Axes {
  Axes(const Frame& frame, const Level& level, const Rectangle& window)
      : x(window.x, window.width, frame.width, frame.scale_x / level.downsample_x, level.width),
        y(window.y, window.height, frame.height, frame.scale_y / level.downsample_y, level.height) {
  }

  Axis x;
  Axis y;
};

template <int kChannels>
void lay_on_white(const std::uint8_t* in, int width, std::uint8_t* out) {
  for (int x = 0; x < width; ++x, in += kChannels, out += 3) {
    const unsigned alpha = kChannels == 1 ? 255 : in[kChannels - 1];
    for (int c = 0; c < 3; ++c) {
      const unsigned level = in[kChannels == 4 ? c : 0];
      out[c] = alpha == 255 ? level : 255 - ((255 - level) * alpha + 127) / 255;
    }
  }
}

/// A picture's rows in RGB. Each stays valid until the second call after it.
class RgbRows {
 public:
  explicit RgbRows(PictureView picture) : picture_(picture), rows_(picture.width, 2, 3) {}

  const std::uint8_t* operator()(int y) {
    if (picture_.channels == 3) return picture_.row(y);
    const auto convert = picture_.channels == 1   ? lay_on_white<1>
                         : picture_.channels == 2 ? lay_on_white<2>
                                                  : lay_on_white<4>;
    turn_ = 1 - turn_;
    convert(picture_.row(y), picture_.width, rows_.row(turn_));
    return rows_.row(turn_);
  }

 private:
  PictureView picture_;
  Picture rows_;
  int turn_ = 0;
};

void weigh(const Axes& axes, RgbRows& rows, ImageView<std::uint8_t> out) {
  const Taps across = axes.x.taps();
  const Taps down = axes.y.taps();
  const int samples = 3 * axes.x.source_size();
  std::vector<std::uint16_t> sums(samples + 3 * (across.count + 1));
  for (int y = 0; y < out.height; ++y) {
    std::ranges::fill(sums, 0);
    for (int tap = 0; tap < down.count; ++tap) {
      const std::uint16_t weight = down.weights[y * down.count + tap];
      if (weight != 0) add_row(rows(down.first[y] + tap), weight, samples, sums.data());
    }
    reduce_row(sums.data(), across, out.row(y));
  }
}

void repeat_edges(const Rectangle& inside, ImageView<std::uint8_t> rgb) {
  const int right = inside.x + inside.width - 1;
  const int bottom = inside.y + inside.height - 1;
  for (int y = inside.y; y <= bottom; ++y) {
    for (int x = 0; x < inside.x; ++x) std::copy_n(&rgb(inside.x, y), 3, &rgb(x, y));
    for (int x = right + 1; x < rgb.width; ++x) std::copy_n(&rgb(right, y), 3, &rgb(x, y));
  }
  for (int y = 0; y < rgb.height; ++y) {
    const int nearest = std::clamp(y, inside.y, bottom);
    if (nearest != y) std::copy_n(rgb.row(nearest), 3 * rgb.width, rgb.row(y));
  }
}

}  // namespace

Rectangle source_of(const Frame& frame, const Level& level, const Rectangle& window) {
  const Axes axes(frame, level, window);
  return {axes.x.source_begin(), axes.y.source_begin(), axes.x.source_size(), axes.y.source_size()};
}

Picture resample(const Frame& frame, const Level& level, const Rectangle& window, Surround surround,
                 PictureView pixels) {
  const Axes axes(frame, level, window);
  if (pixels.width != axes.x.source_size() || pixels.height != axes.y.source_size() ||
      pixels.channels < 1 || pixels.channels > 4) {
    throw Error("a tile's pixels are not those that it needs");
  }
  Picture result(window.width, window.height, 3);
  const Rectangle inside{axes.x.begin() - window.x, axes.y.begin() - window.y, axes.x.size(),
                         axes.y.size()};
  const ImageView<std::uint8_t> out = result.view().crop(inside);
  if (out.pixels() < result.view().pixels()) std::ranges::fill(result.samples(), 255);

  RgbRows rows(pixels);
  if (axes.x.shrinks_by(1) && axes.y.shrinks_by(1)) {
    for (int y = 0; y < out.height; ++y) std::copy_n(rows(y), 3 * out.width, out.row(y));
  } else if (axes.x.shrinks_by(2) && axes.y.shrinks_by(2)) {
    for (int y = 0; y < out.height; ++y) {
      halve_row(rows(2 * y), rows(2 * y + 1), out.width, out.row(y));
    }
  } else {
    weigh(axes, rows, out);
  }
  if (surround == Surround::kRepeatedEdge) repeat_edges(inside, result.view());
  return result;
}

}  // namespace smalti::nuclei
