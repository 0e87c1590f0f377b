// Whether there is an object at all.
#pragma once

#include "methods/saliency/graph/graph.h"
#include "methods/saliency/regions.h"

namespace smalti::salient {

/// Below this, what stands out most is grain or a gradient that the eye would not call a thing.
constexpr float kLeastConfidence = 0.005F;

/// From 0 to 1, for the superpixels whose value is over a half. It rises with the contrast across
/// their outline and with how unlike all other colours theirs are, and falls with their share of
/// the border.
float confidence(const Regions& regions, const Graph& adjacent, const Values& solution);

}  // namespace smalti::salient
