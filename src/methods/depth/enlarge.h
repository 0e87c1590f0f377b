// Depth that is smaller than its guide.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>

#include "methods/depth/rows.h"
#include "methods/depth/workers.h"

namespace smalti::depth {

/// Along one axis, sample i lies at step * i + offset among the guide's pixels.
struct Axis {
  double step = 1;
  double offset = 0;

  double sample_at(int pixel) const { return (pixel - offset) / step; }
  int pixel_of(int sample, int pixels) const {
    return std::clamp(static_cast<int>(std::lround(step * sample + offset)), 0, pixels - 1);
  }
  int nearest_sample(int pixel, int samples) const {
    return std::clamp(static_cast<int>(std::floor(sample_at(pixel) + 0.5)), 0, samples - 1);
  }
};

struct Grid {
  Axis x;
  Axis y;
};

/// Each sample at the centre of its pixels. Throws InputError, with both sizes, unless the depth
/// has the guide's size, or is clearly smaller and of the same shape.
Grid centred_grid(int width, int height, PictureView guide);

/// Small depth maps are made by averaging, or by picking a block's first or middle pixel. This
/// finds which from the edges, or nothing if there are too few. `unit` is as for the network, and
/// 0 is no reading if `holes`.
std::optional<Grid> align_grid(const Source& depth, bool holes, float unit, PictureView guide,
                               const Grid& centred);

/// The guide's colours at the samples. `out` has the depth's size and the guide's channels.
void sample_guide(PictureView guide, const Grid& grid, ImageView<std::uint8_t> out);

struct Enlargement {
  ImageView<const float> depth;
  PictureView small_guide;
  PictureView guide;
  Grid grid;
};

/// In the guess, a sample's weight falls by so many octaves for each squared sample of distance,
/// and for each step of colour.
constexpr float kGuessPerSpace = 2.5F;
constexpr float kGuessPerColour = 0.3F;

/// What the enlarging network starts from: a joint bilateral mean of the nearest 4 x 4 samples, and
/// the bilinear interpolation. Both have the guide's size.
void guess_enlarged(const Enlargement& job, ImageView<float> guided, ImageView<float> bilinear,
                    Workers& workers);

/// Where the samples lie on a sloping plane, to within rounding to `level`, puts their bilinear
/// interpolation in place of what `out` holds.
void flatten_slopes(const Enlargement& job, float level, const Target& out, Workers& workers);

/// The enlarging network's unit, in levels of 8 bits, and its condition.
constexpr float kEnlargingUnit = 4;
inline float enlarging_condition(const Grid& grid) {
  return static_cast<float>(std::clamp(std::log2(grid.x.step), 1.0, 4.0) - 2.5) / 3;
}

}  // namespace smalti::depth
