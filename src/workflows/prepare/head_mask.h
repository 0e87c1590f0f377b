// Finding the head in a scan.
#pragma once

#include "smalti/volume.h"

namespace smalti {

/// 1 within the skin, dark bone and air cavities included; 0 in the air and in clutter such as a
/// couch. Takes an MR of any contrast and scale, a skull-stripped brain, or a CT in Hounsfield
/// units or windowed. If there is no air round the subject, as in a crop, every voxel is 1.
/// The voxels are finite, and there is at least one.
Mask head_mask(const Volume& volume);

/// Whether the volume has both air and soft tissue at their values in Hounsfield units.
bool in_hounsfield_units(const Volume& volume);

}  // namespace smalti
