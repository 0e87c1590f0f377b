// Cutting a job into tiles.
#pragma once

#include <vector>

#include "methods/synthesis/job.h"

namespace smalti::synthesis {

/// Tiles of at most `size` that cover the mask once, in ascending z, with their channels.
std::vector<Tile> plan_tiles(const Job& job, const Extent& size);

/// The labels in any of the volumes' part `box`, ascending. Throws InputError if they are not
/// whole numbers, or too many to be labels.
std::vector<int> labels_in(std::span<const VolumeView> volumes, const Box& box);

}  // namespace smalti::synthesis
