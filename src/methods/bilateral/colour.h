// Colour conversions that more than one kernel makes.
#pragma once

namespace smalti::bilateral_filter {

/// BT.601.
constexpr float kRedInLuma = 0.299F;
constexpr float kBlueInLuma = 0.114F;

}  // namespace smalti::bilateral_filter
