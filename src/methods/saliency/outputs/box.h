// Where the object lies in a map.
#pragma once

#include <cstdint>
#include <optional>

#include "smalti/image.h"

namespace smalti::salient {

constexpr bool on_object(std::uint8_t value) { return value >= 128; }

/// The least rectangle that holds the object, if there is one.
std::optional<Rectangle> object_box(ImageView<const std::uint8_t> map);

}  // namespace smalti::salient
