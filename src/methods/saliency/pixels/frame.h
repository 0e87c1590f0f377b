// Picture frames and letterbox bars, which would hide the scene's own border.
#pragma once

#include "smalti/image.h"

namespace smalti::salient {

/// The part of an RGB picture that lies inside its frame: all of it, if it has none.
Rectangle inside_frame(PictureView picture);

}  // namespace smalti::salient
