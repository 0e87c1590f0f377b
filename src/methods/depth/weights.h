// What training/depth/fit.py has fitted. It writes weights.cc.
#pragma once

#include <span>

#include "methods/depth/network.h"

namespace smalti::depth {

extern const Network kFastNetwork;
extern const Network kHighNetwork;
extern const Network kEnlargingNetwork;

/// The layers of damage.cc, one after the other.
extern const std::span<const float> kDamageWeights;

}  // namespace smalti::depth
