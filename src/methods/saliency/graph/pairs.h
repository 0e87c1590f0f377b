// Work on all pairs of superpixels. Features have a column for each.
#pragma once

#include "methods/saliency/graph/graph.h"

namespace smalti::salient {

/// Joins each of `from` to its k nearest of `to`, nearest first, or to all if they are fewer. The
/// values are squared distances. If the two are one object, no vertex is joined to itself. There
/// are 3 or 5 features.
Graph nearest_neighbours(const Plane<float>& from, const Plane<float>& to, int k);

/// Turns each x, which is 0 or more, into exp(-x / scale).
void decay_all(std::vector<float>& values, float scale);

/// For each p, the sum over q of exp(-|position_p - position_q|^2 / scale) |colour_p - colour_q|^2.
/// The features are 3 of colour, and then 2 of position.
Values local_contrast(const Plane<float>& features, float scale);

}  // namespace smalti::salient
