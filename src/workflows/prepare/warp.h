// The smooth deformation that is left once an affine map has done its part.
#pragma once

#include "workflows/prepare/fixed_image.h"
#include "workflows/prepare/resample.h"

namespace smalti {

/// Symmetric demons (Thirion, 1998) on the two coarser levels of pyramids of one contrast. It is
/// stiff: it lines up shapes, and leaves detail to the patches.
Warp find_warp(const FixedImage& fixed, const Pyramid& moving, const Affine& to_moving);

}  // namespace smalti
