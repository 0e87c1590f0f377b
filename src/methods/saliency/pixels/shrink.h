// Making a picture smaller.
#pragma once

#include "methods/saliency/pixels/opaque.h"

namespace smalti::salient {

/// RGB, in which each pixel is the mean of the area that it covers. Requires a size that is no
/// larger than the picture's.
Picture shrink(const OpaquePicture& picture, int width, int height);

}  // namespace smalti::salient
