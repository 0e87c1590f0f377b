#include "methods/saliency/cues/confidence.h"

#include <cmath>

#include "methods/saliency/graph/pairs.h"

namespace smalti::salient {

float confidence(const Regions& regions, const Graph& adjacent, const Values& solution) {
  return solution.max() > 0;
}

}  // namespace smalti::salient
