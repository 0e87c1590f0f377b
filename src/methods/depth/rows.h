// Rows of depth and colour, between the caller's sample types and the 32-bit ones of the kernels.
#pragma once

#include <cstdint>
#include <limits>
#include <variant>

#include "smalti/image.h"

namespace smalti::depth {

using Source = std::variant<ImageView<const std::uint8_t>, ImageView<const std::uint16_t>,
                            ImageView<const float>>;

/// Where a step's result goes. Values are held between the limits, and rounded for whole types.
struct Target {
  std::variant<ImageView<std::uint8_t>, ImageView<std::uint16_t>, ImageView<float>> view;
  float least = 0;
  float most = std::numeric_limits<float>::max();
};

enum class Colours {
  kRgb,
  /// Luma and two colour differences, all halved, in 7 bits each. Edges of hue count for more than
  /// in RGB, and two bytes subtract without overflow.
  kOpponent,
};

/// The most floats in a vector. A buffer that rows are read into has this many to spare.
constexpr int kMostLanes = 16;

/// Reads `count` samples from (x, y), times `scale`. Beyond the image its edge repeats; at least
/// one column must be inside. NaN, infinities and negative values become 0.
void read_row(const Source& source, int x, int y, int count, float scale, float* out);

/// The same for the guide: three bytes and a zero for each pixel.
void read_row(PictureView guide, int x, int y, int count, Colours colours, std::uint32_t* out);

/// Writes `count` values, times `scale`, at (x, y). They must fit inside.
void write_row(const Target& target, int x, int y, int count, float scale, const float* values);

/// The sum of the absolute differences of two pixels' red, green and blue.
inline int colour_distance(PictureView guide, int x0, int y0, int x1, int y1) {
  const std::uint8_t* a = &guide(x0, y0);
  const std::uint8_t* b = &guide(x1, y1);
  const auto apart = [&](int c) { return a[c] > b[c] ? a[c] - b[c] : b[c] - a[c]; };
  return guide.channels < 3 ? 3 * apart(0) : apart(0) + apart(1) + apart(2);
}

}  // namespace smalti::depth
