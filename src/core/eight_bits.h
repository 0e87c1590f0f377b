// From 16-bit and float samples to the 8 bits that the methods on pictures take.
#pragma once

#include <cstdint>
#include <functional>

#include "core/white_level.h"
#include "smalti/image.h"

namespace smalti {

/// May put other colours in a finished row. It is also given that row with white at 65535.
using RowRecolouring = std::function<void(const std::uint16_t* wide, std::uint8_t* row, int width)>;

/// White becomes 255, and what lies beyond black or white is clipped. T is std::uint16_t or float,
/// and no sample is NaN.
template <class T>
Picture to_eight_bits(ImageView<const T> image, const WhiteLevels& white,
                      const RowRecolouring& recolour = {});

}  // namespace smalti
