// From the head's outputs to an ellipse. In integers, since libm differs between machines.
#pragma once

#include <array>
#include <cstdint>

#include "methods/nuclei/birth_map/birth_map.h"
#include "methods/nuclei/birth_map/weights.h"

namespace smalti::birth_map {

/// The logistic function, from 0 to kCertain.
int score_of(std::int32_t logit);

/// The proposal of a cell whose middle is at (x, y), in pixels.
Proposal decode(const std::array<std::int32_t, kOutputs>& outputs, int x, int y);

}  // namespace smalti::birth_map
