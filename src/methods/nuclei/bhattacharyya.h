// The published data term: the Bhattacharyya distance between two normal distributions, fitted to
// the inside of an ellipse and to a ring around it,
//
//   d = (m1 - m2)^2 / (4 (v1 + v2)) + ln((v1 + v2) / (2 sqrt(v1 v2))) / 2,
//
// or 0 unless the inside is darker. Both are sampled at fixed points, in opposite pairs.
#pragma once

#include <array>
#include <cstdint>

#include "methods/nuclei/ellipse.h"
#include "smalti/image.h"

namespace smalti::nuclei {

struct Sampling {
  static constexpr int kInsidePairs = 12;
  static constexpr int kRingPairs = 10;
  /// From the ellipse to the ring's samples, in pixels.
  static constexpr float kRingGap = 1.5F;
  /// Added to both variances, so that two flat areas are not infinitely far apart.
  static constexpr float kNoise = 40;

  Sampling();

  /// On the unit disc, and on the unit circle.
  std::array<Point, kInsidePairs> inside;
  std::array<Point, kRingPairs> ring;
};

/// Ellipses that are centred on pixels, field by field.
struct Trials {
  static constexpr int kSize = 256;

  alignas(64) std::array<std::int32_t, kSize> centre{};  ///< The pixel's index.
  alignas(64) std::array<float, kSize> major{};
  alignas(64) std::array<float, kSize> minor{};
  alignas(64) std::array<float, kSize> cos{};
  alignas(64) std::array<float, kSize> sin{};
  alignas(64) std::array<float, kSize> distance{};
};

/// Sets the distances of the first `count` trials, and may read the others. Every ring lies in
/// `darkness`, with at least four bytes after it.
void measure_distances(ImageView<const std::uint8_t> darkness, int count, Trials& trials);

}  // namespace smalti::nuclei
