#include "methods/depth/fixed_point.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace smalti::depth {
namespace {

std::int32_t fixed(float value, int bits) {
  return static_cast<std::int32_t>(std::lround(value * static_cast<float>(1 << bits)));
}

template <int kIn>
Neuron<kIn> fixed_neuron(const float* weights, float bias, int input_bits) {
  Neuron<kIn> neuron;
  for (int i = 0; i < kIn; i += 2) {
    neuron.pairs[i / 2] =
        fixed(weights[i + 1], kWeightBits) << 16 | (fixed(weights[i], kWeightBits) & 0xFFFF);
  }
  neuron.bias = fixed(bias, input_bits + kWeightBits);
  return neuron;
}

FixedPass fixed_pass(const Pass& pass) {
  FixedPass result;
  for (int t = 0; t < kPairs; ++t) {
    result.nearness[t] = (pass.nearness[t] + 127) * 0x1p23F;
    result.linear[t] = pass.linear[t];
  }
  for (int i = 0; i < kMixes; ++i) std::ranges::copy(pass.mixes[i], result.mixes[i]);
  for (int h = 0; h < kHidden; ++h) {
    const float* weights = pass.hidden[h];
    float bias = weights[kInputs] + 0.5F / (1 << kHiddenBits);  // To round, not to cut.
    for (int i = 0; i < kSums + kMixes; ++i) bias += weights[i] * (i < kSums ? 0.5F : 1.5F);
    result.hidden[h] = fixed_neuron<kInputs>(weights, bias, kInputBits);
  }
  for (int o = 0; o < kOutputs; ++o) {
    result.outputs[o] =
        fixed_neuron<kHidden>(pass.outputs[o], pass.outputs[o][kHidden], kHiddenBits);
  }
  return result;
}

}  // namespace

FixedWeights fixed_weights(const Network& network, float condition) {
  std::array<float, sizeof(Weights) / sizeof(float)> values{};
  for (std::size_t i = 0; i < network.base.size(); ++i) {
    values[i] = network.base[i] + condition * network.slope[i];
  }
  const auto weights = std::bit_cast<Weights>(values);
  FixedWeights result{};
  std::ranges::copy(weights.start, result.start);
  std::transform(weights.passes, weights.passes + network.taps.size(), result.passes, fixed_pass);
  return result;
}

}  // namespace smalti::depth
