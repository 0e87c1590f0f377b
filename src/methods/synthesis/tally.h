// From the tiles' sums to the result.
#pragma once

#include <span>

#include "methods/synthesis/job.h"

namespace smalti::synthesis {

/// Writes slices [first, last) of the result, given every tile that votes in them. Tiles are added
/// in their order, whichever was finished first. A voxel with no match is left as NaN and counted
/// in the summary.
void tally(const Job& job, std::span<const Tile> tiles, int first, int last,
           SynthesisResult& result);

/// Where `label` stands in result.labels.
std::size_t label_index(const SynthesisResult& result, float label);

}  // namespace smalti::synthesis
