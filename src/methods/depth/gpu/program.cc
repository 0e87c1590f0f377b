#include "methods/depth/gpu/program.h"

#include <algorithm>
#include <cmath>

#include "methods/depth/enlarge.h"

namespace smalti::depth {
namespace {

constexpr char kText[] =
#include "samples.cl.inc"
// The others use it.
#include "hypothesis.cl.inc"
#include "network.cl.inc"
#include "smooth.cl.inc"
    ;

template <int kIn>
void widen(const Neuron<kIn>& neuron, std::int32_t* weights) {
  for (int i = 0; i < kIn; ++i) {
    weights[i] = static_cast<std::int16_t>(neuron.pairs[i / 2] >> (i % 2 * 16));
  }
  weights[kIn] = neuron.bias;
}

}  // namespace

std::string gpu_text(const gpu::Limits& limits) {
  constexpr std::pair<const char*, int> kWhole[] = {
      {"PAIRS", kPairs},
      {"CANDIDATES", kCandidates},
      {"SUMS", kSums},
      {"MIXES", kMixes},
      {"STATE", kState},
      {"INPUTS", kInputs},
      {"HIDDEN", kHidden},
      {"TRUST", kTrust},
      {"COLOUR_SHIFT", kColourShift},
      {"INPUT_BITS", kInputBits},
      {"OUTPUT_BITS", kOutputBits},
      {"STATE_LIMIT", static_cast<int>(kStateLimit) << kOutputBits}};
  constexpr std::pair<const char*, float> kReal[] = {
      {"LEAST_EXPONENT", kLeastExponent},  {"OWN_WEIGHT", kOwnWeight},
      {"OWN_PAIR_WEIGHT", kOwnPairWeight}, {"FLOOR", kFloor},
      {"GAIN_SCALE", kGainScale},          {"TAP_MEAN", 0.5F / kPairs},
      {"GUESS_PER_SPACE", kGuessPerSpace}, {"GUESS_PER_COLOUR", kGuessPerColour}};
  std::string text = gpu::PixelTiles(limits).text();
  for (const auto& [name, value] : kWhole) text += gpu::define(name, value);
  for (const auto& [name, value] : kReal) text += gpu::define_float(name, value);
  return text + kText;
}

GpuProgram::GpuProgram(gpu::Device& device) : tiles(device.limits()) {
  gpu::Program& program = device.program(gpu_text(device.limits()));
  const auto kernel = [&](const char* name) { return program.kernel(name, tiles.group_size()); };
  pack = kernel("pack");
  start = kernel("start");
  start_enlarged = kernel("start_enlarged");
  filter_pass = kernel("filter_pass");
  filter_hypotheses = kernel("filter_hypotheses");
  smooth = kernel("smooth");
}

on_gpu::State::State(const float (&start)[kState]) {
  std::ranges::transform(start, values, [](float value) {
    return static_cast<std::int32_t>(std::lrint(value * (1 << kOutputBits)));
  });
}

on_gpu::Pass::Pass(const FixedPass& pass, const Taps& offsets, int stride) {
  std::ranges::transform(offsets, taps, [&](Offset tap) { return tap.y * stride + tap.x; });
  std::ranges::copy(pass.nearness, nearness);
  std::ranges::copy(pass.linear, linear);
  for (int i = 0; i < kMixes; ++i) std::ranges::copy(pass.mixes[i], mixes[i]);
  for (int i = 0; i < kHidden; ++i) widen(pass.hidden[i], hidden[i]);
  for (int i = 0; i < kOutputs; ++i) widen(pass.outputs[i], outputs[i]);
}

}  // namespace smalti::depth
