// A generated photo, whose object is known.
#pragma once

#include <cstdint>

#include "smalti/image.h"

namespace smalti {

struct BalloonScene {
  Picture photo;
  Image<std::uint8_t> mask;
};

/// A hot-air balloon, off centre, over hills and under clouds.
BalloonScene make_balloon_scene(int width, int height);

}  // namespace smalti
