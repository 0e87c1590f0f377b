// Removing the smooth gain that an MR coil lays over the anatomy.
#pragma once

#include "smalti/volume.h"

namespace smalti {

/// N4 (Tustison et al., 2010). The field is fitted to the voxels inside the mask, but for those
/// near or below 0, and divides every voxel. Its geometric mean over the fitted voxels is 1.
/// A volume with too little to fit is left as it is. The voxels are finite.
void correct_bias(Volume& volume, const Mask& mask);

}  // namespace smalti
