// Judging an alignment once it is made.
#pragma once

#include "workflows/prepare/fixed_image.h"
#include "workflows/prepare/registration.h"

namespace smalti {

/// The figures and the verdict for this map. Neither image is blank.
Registration assess(const FixedImage& fixed, const Pyramid& moving, const Shape& moving_shape,
                    const Affine& map);

/// The failure of scans that barely overlap, if they do.
std::optional<std::string> overlap_failure(const Registration& result);

}  // namespace smalti
