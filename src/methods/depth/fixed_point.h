// The network's layers in 16-bit integers, of which a processor multiplies twice as many as floats.
#pragma once

#include <cstdint>

#include "methods/depth/network.h"

namespace smalti::depth {

// Bits after the point. A hidden unit is the high half of its 32-bit sum.
constexpr int kInputBits = 11;
constexpr int kWeightBits = 12;
constexpr int kHiddenBits = kInputBits + kWeightBits - 16;
constexpr int kOutputBits = kHiddenBits + kWeightBits;

template <int kIn>
struct Neuron {
  std::int32_t pairs[kIn / 2];  ///< Two weights in each, the first in the low half.
  std::int32_t bias;
};

struct FixedPass {
  float nearness[kPairs];  ///< The bits of 2^nearness.
  float linear[kPairs];
  float mixes[kMixes][kCandidates];
  Neuron<kInputs> hidden[kHidden];  ///< For logarithms that come as (log2 - 1) / 2.
  Neuron<kHidden> outputs[kOutputs];
};

struct FixedWeights {
  float start[kState];
  FixedPass passes[kMostPasses];
};

/// Requires weights of less than 8 in size.
FixedWeights fixed_weights(const Network& network, float condition);

}  // namespace smalti::depth
