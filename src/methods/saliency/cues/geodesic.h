// How far each superpixel's colour reaches without crossing an edge.
#pragma once


#include "methods/saliency/graph/graph.h"

namespace smalti::salient {

/// For each row of `values` and each vertex p, the sum over q of exp(-d^2 / (2 sigma^2)) values[q],
/// where d is the shortest path from p to q. The graph is symmetric, and its values are lengths,
/// which are rounded to sigma / 64.
Plane<float> geodesic_sums(const Graph& graph, float sigma, const Plane<float>& values);

}  // namespace smalti::salient
