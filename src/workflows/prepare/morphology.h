// Operations on masks. Radii are in millimetres, and results hold only 0 and 1.
#pragma once

#include "smalti/volume.h"

namespace smalti {

/// Grows or shrinks by a ball. The mask is taken to go on beyond its grid as it is at the edge.
Mask dilated(const Mask& mask, double radius);
Mask eroded(const Mask& mask, double radius);

/// The face-connected pieces that have at least `share` of the voxels of the largest.
Mask large_components(const Mask& mask, double share);

/// Adds whatever the mask encloses within a slice, along each axis in turn. Unlike a filling in
/// three dimensions, this also fills cavities that open to the outside or are cut by the grid.
Mask filled(Mask mask);

}  // namespace smalti
