// The noise level of a volume.
#pragma once

#include "smalti/synthesis.h"

namespace smalti::synthesis {

/// The standard deviation of the target's noise inside the mask, from the median difference
/// between a voxel and the mean of its neighbours. Neighbours in another thick slice, and flat
/// regions such as a zeroed background, are left out. Throws InputError if nothing is left.
double estimate_noise(const SynthesisInput& input);

}  // namespace smalti::synthesis
