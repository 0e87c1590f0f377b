// Enlarging a map so that it follows the picture's edges.
#pragma once

#include <cstdint>

#include "methods/saliency/pixels/opaque.h"

namespace smalti::salient {

/// `rough` belongs to `small`, which is `picture` shrunk. Round every second pixel of it, the map
/// is fitted as a linear function of colour, as in He and Sun's fast guided filter. The fit is made
/// steeper, applied to the picture's own colours, and kept within the nearby range of `rough`, so
/// that there are no halos.
void follow_edges(PictureView small, ImageView<const std::uint8_t> rough,
                  const OpaquePicture& picture, ImageView<std::uint8_t> map);

}  // namespace smalti::salient
