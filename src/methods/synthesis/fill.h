// The published method's last step: values for the voxels that have no match.
#pragma once

#include "methods/synthesis/job.h"

namespace smalti::synthesis {

/// Gives each NaN of the result the median (for labels, the commonest) of the values among its
/// 3x3x3 neighbours in the mask, round after round, and the greatest uncertainty. Throws InputError
/// if no voxel has a match.
void fill_unmatched(const Job& job, const Context& context, SynthesisResult& result);

}  // namespace smalti::synthesis
