// The birth map's hot kernels.
#pragma once

#include <cstdint>

#include "methods/nuclei/birth_map/weights.h"

namespace smalti::birth_map {

/// Writes `width` positions of one row of a layer's output. `rows` are the `side` rows of its
/// input, with (width - 1) * stride + side positions each. Requires one of kShapes.
void convolve_row(const Layer& layer, const std::uint8_t* const* rows, int width,
                  std::uint8_t* out);

/// The head's logits for the upper (0) or the lower (1) half of `width` positions of the last
/// layer: two for each.
void score_row(const Weights& weights, const std::uint8_t* features, int half, int width,
               std::int32_t* logits);

}  // namespace smalti::birth_map
