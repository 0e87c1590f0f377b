// The birth map's one hot kernel.
#pragma once

#include <cstdint>

#include "methods/nuclei/birth_map/weights.h"

namespace smalti::birth_map {

/// Writes `width` positions of one row of a layer's output. `rows` are the `side` rows of its
/// input, with (width - 1) * stride + side positions each. Requires one of kShapes.
void convolve_row(const Layer& layer, const std::uint8_t* const* rows, int width,
                  std::uint8_t* out);

}  // namespace smalti::birth_map
