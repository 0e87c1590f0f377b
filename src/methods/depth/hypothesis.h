// The hypothesis filter, with no cost volume. smalti/depth.h gives the cost.
#pragma once

#include <cmath>
#include <cstddef>
#include <numbers>

#include "methods/depth/rows.h"
#include "methods/depth/workers.h"

namespace smalti::depth {

constexpr int kLargestRadius = 15;
constexpr float kLeastSigmaColour = 3;  ///< Below it, the factors of a weight overflow.

struct HypothesisScales {
  int radius;
  float space;
  float colour;      ///< At least kLeastSigmaColour.
  float truncation;  ///< In levels, from 1 to 255.

  /// What a step of the sum of three colours' differences adds to a weight's log2.
  float octaves_per_colour() const { return -std::numbers::log2e_v<float> / (3 * colour); }
  float log_nearness(int dx, int dy) const {
    return -std::sqrt(static_cast<float>(dx * dx + dy * dy)) / space;
  }
};

struct HypothesisJob {
  Source depth;
  PictureView guide;
  HypothesisScales scales;
  float level;  ///< The step between hypotheses, in the depth's unit. No sample is above 256 steps.
  /// Every sample is a whole level. If not, the winner is found from rounded samples, and in place
  /// of the parabola comes the mean of the samples within the truncation of it.
  bool whole;
  bool holes;  ///< 0 has no weight. It requires !whole.
};

/// `out` must not overlap the depth. Beyond the image, its edge repeats.
void filter_hypotheses(const HypothesisJob& job, const Target& out, Workers& workers);

std::size_t hypothesis_scratch(int radius);

}  // namespace smalti::depth
