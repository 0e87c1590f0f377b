// The default's last step for labels.
#pragma once

#include "methods/synthesis/job.h"

namespace smalti::synthesis {

/// How far soften() carries a vote.
constexpr Extent kSoftening{1, 1, 1};

/// Shares a little of each voxel's votes with its neighbours, since a label's outline is drawn no
/// finer than a voxel or so. That wears small structures down, as voting does too, so the votes
/// for label 0 then count for less. The tile's `voted` box grows by kSoftening, and its sums hold
/// every channel twice: as voted, then softened.
void soften(const Job& job, Tile& tile);

}  // namespace smalti::synthesis
