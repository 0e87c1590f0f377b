// From evidence to a decision. The values run from 0 to 1.
#pragma once

#include "methods/saliency/cues/histograms.h"

namespace smalti::salient {

/// The threshold that lies half way between the means of the values on its two sides.
float two_means(const Values& values, const Values& area);

/// A threshold near `guess` that leaves the object its own colours, and keeps it off the border.
float cleanest_threshold(const Values& values, float guess, const Histograms& histograms,
                         const Regions& regions);

/// From 0 to 1 across the threshold.
inline Values ramp(const Values& values, float threshold, float slope) {
  return unit_range(clamped(0.5F + slope * (values - threshold)));
}

/// Fades the separate pieces of an object that have little `weight` beside its heaviest piece.
Values without_specks(const Values& object, const Values& weight, const Graph& adjacent);

}  // namespace smalti::salient
