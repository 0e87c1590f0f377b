// Work on all pairs of superpixels. Features have a column for each.
#pragma once


#include "methods/saliency/graph/graph.h"

namespace smalti::salient {

/// Joins each of `from` to its k nearest of `to`, nearest first, or to all if they are fewer. The
/// values are squared distances. If the two are one object, no vertex is joined to itself.
Graph nearest_neighbours(const Plane<float>& from, const Plane<float>& to, int k);

/// For each p, the sum over q of exp(-|position_p - position_q|^2 / scale) |colour_p - colour_q|^2.
Values local_contrast(const Plane<float>& colour, const Plane<float>& position, float scale);

}  // namespace smalti::salient
