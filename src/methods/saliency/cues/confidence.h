// Whether there is an object at all.
#pragma once


#include "methods/saliency/graph/graph.h"
#include "methods/saliency/regions.h"

namespace smalti::salient {

/// From 0 to 1, for the superpixels whose value is a half or more.
float confidence(const Regions& regions, const Graph& adjacent, const Values& solution);

}  // namespace smalti::salient
