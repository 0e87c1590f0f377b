// A CT as the attenuation map that a PET reconstruction takes.
#pragma once

#include "smalti/synthesis_files.h"
#include "smalti/volume.h"

namespace smalti::synthesis {

/// Whether any voxel of `other` has its centre within the grid.
bool overlaps(const Grid& grid, const Grid& other);

/// The volume's mean over each voxel of `onto`, with 0 beyond the volume. Along an axis on which
/// `onto` is no coarser, that is linear interpolation.
Volume averaged_onto(const Volume& volume, const Grid& onto);

/// Converts, then smooths, then averages: attenuation adds up along a ray, and HU do not.
Volume make_mu_map(const Volume& ct, const MuMap& wanted, const Grid& onto, const Context& context);

}  // namespace smalti::synthesis
