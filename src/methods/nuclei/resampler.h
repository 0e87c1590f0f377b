// From a level's pixels to working pixels. Each is the mean over its own area, or over the area of
// one of the level's pixels if that is larger. The weights follow from its place in the frame, so
// it is the same in every window.
#pragma once

#include "methods/nuclei/tiling.h"
#include "smalti/image.h"

namespace smalti::nuclei {

/// The level's pixels that a window needs. The window may reach past the frame, but must meet it.
Rectangle source_of(const Frame& frame, const Level& level, const Rectangle& window);

/// The window in RGB, from the pixels of source_of(). What is transparent is white.
Picture resample(const Frame& frame, const Level& level, const Rectangle& window, Surround surround,
                 PictureView pixels);

}  // namespace smalti::nuclei
