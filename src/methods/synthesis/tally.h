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

/// A tile of zeros that covers the volume, with every channel of the result.
Tile whole_tile(const Job& job, const SynthesisResult& result);

/// Adds the sums of a tile without a spread to the whole one's, and frees them. The tiles of one
/// plan may be moved at once.
void move_sums(Tile& tile, Tile& whole);

}  // namespace smalti::synthesis
