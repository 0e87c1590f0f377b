// The parts of score_saliency(). Map and truth have one size here.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "smalti/saliency_scores.h"

namespace smalti::saliency_scores {

using Plane = ImageView<const std::uint8_t>;

/// What the measures' authors add to denominators.
constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

constexpr bool is_object(std::uint8_t truth) { return truth > 128; }

/// The levels of a map that stand for 0 and for 1.
struct Stretch {
  int low = 0;
  int high = 255;

  /// In PySODMetrics' order of operations, so that a level falls on the same side of a threshold.
  double operator()(int level) const {
    return (level / 255.0 - low / 255.0) / (high / 255.0 - low / 255.0);
  }
};

/// How many pixels have each level of the map.
using Histogram = std::array<double, 256>;

struct Region {
  Histogram background{};
  Histogram object{};
};

/// The picture, cut in four at the object's centroid.
using Quarters = std::array<Region, 4>;

Stretch stretch_of(const Quarters& quarters);

/// All but weighted F, which alone needs more than the counts.
SaliencyScores score_counts(const Quarters& quarters, const Stretch& stretch);

double weighted_f(Plane map, Plane truth, const Stretch& stretch);

/// F of a precision and a recall.
double f_measure(double precision, double recall, double beta_squared = 0.3);

}  // namespace smalti::saliency_scores
