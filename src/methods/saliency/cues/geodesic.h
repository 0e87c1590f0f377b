// How far each superpixel's colour reaches without crossing an edge.
#pragma once

#include "methods/saliency/graph/graph.h"

namespace smalti::salient {

constexpr int kGeodesicSums = 3;

/// For each of the kGeodesicSums rows of `values` and each vertex p, the sum over q of exp(-d^2 /
/// (2 sigma^2)) values[q], where d is the shortest path from p to q, up to 4 sigma. The graph is
/// symmetric, and its values are lengths, which are rounded to sigma / 64. Paths that turn between
/// rising and falling vertex numbers `sweeps` times or more may be missed.
Plane<float> geodesic_sums(const Graph& graph, float sigma, int sweeps, const Plane<float>& values);

}  // namespace smalti::salient
