// One pass of the network, along one row. network.h gives the equations.
#if defined(SMALTI_DEPTH_PASS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_DEPTH_PASS_INL_H
#undef SMALTI_DEPTH_PASS_INL_H
#else
#define SMALTI_DEPTH_PASS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "methods/depth/fixed_point.h"
#include "methods/depth/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::depth::HWY_NAMESPACE {

constexpr hn::ScalableTag<std::int16_t> kShorts;
using Shorts = hn::Vec<hn::ScalableTag<std::int16_t>>;

/// Rows, shifted by a tap's offset.
struct Neighbours {
  const float* depth;
  const float* trust;  ///< Times kOctave.
  const std::uint32_t* guide;
};

/// A row of a pixel's own values has one vector of each in turn. The first two are pairs of 16-bit
/// inputs of the network.
enum Own { kSharpnesses, kTrustAndMemory, kInput, kChange };
static_assert(kChange + 1 == kOwnPlanes && kState == 4 && kTrust == 2);

HWY_INLINE float* own_vector(float* row, int x, int plane) {
  return row + x * kOwnPlanes + plane * kLanes;
}

struct PassRows {
  Neighbours centre;
  Neighbours taps[kPairs][2];
  float* own;
  float* next_depth;
  float* next_trust;
};

/// The low half of `first` and the high half of `second`, in each lane.
HWY_INLINE Shorts pair(Ints first, Ints second) {
  return hn::OddEven(hn::BitCast(kShorts, second), hn::BitCast(kShorts, first));
}

/// Stores a state that is in the fixed point of the network's outputs.
HWY_INLINE void store_state(const Ints (&state)[kState], float* own, float* trust, int x) {
  constexpr int kExtra = kOutputBits - kInputBits;
  const Ints limit = hn::Set(kInts, static_cast<int>(kStateLimit) << kOutputBits);
  Ints held[kState];
  for (int i = 0; i < kState; ++i) held[i] = hn::Clamp(state[i], hn::Neg(limit), limit);
  for (int i = 0; i < kState; i += 2) {
    const Shorts both =
        pair(hn::ShiftRight<kExtra>(held[i]), hn::ShiftLeft<16 - kExtra>(held[i + 1]));
    store(hn::BitCast(kFloats, both), own_vector(own, x, i / 2));
  }
  store(hn::ConvertTo(kFloats, hn::ShiftLeft<23 - kOutputBits>(held[kTrust])), trust + x);
}

inline void start_row(const float (&start)[kState], const float* input, float* trust, float* own,
                      int begin, int end) {
  Ints state[kState];
  for (int i = 0; i < kState; ++i) state[i] = hn::NearestInt(all(start[i] * (1 << kOutputBits)));
  for (int x = begin; x < end; x += kLanes) {
    store_state(state, own, trust, x);
    store(load(input + x), own_vector(own, x, kInput));
    store(all(0), own_vector(own, x, kChange));
  }
}

/// What the taps of one vector of pixels add up to.
struct Sums {
  Floats weight, weighted, pair_weight, pair_weighted, linear, apart, weighted_apart, colour;
};

/// rough_exp2() of the input in each lane's high half.
HWY_INLINE Floats exp2_of_high(Ints inputs, int shift) {
  const Ints bits = hn::ShiftRight<16 + kInputBits - 23>(inputs);
  return hn::BitCast(kFloats, bits + hn::Set(kInts, (127 + shift) << 23));
}

HWY_INLINE Sums sum_taps(const FixedPass& pass, const PassRows& rows, int x) {
  const Floats depth = load(rows.centre.depth + x);
  const Pixels colour = load(rows.centre.guide + x);
  const Ints sharpnesses = hn::BitCast(kInts, load(own_vector(rows.own, x, kSharpnesses)));
  const Floats per_colour = exp2_of_high(hn::ShiftLeft<16>(sharpnesses), 23 + kColourShift);
  const Floats per_depth = exp2_of_high(sharpnesses, 23);
  const Floats zero = all(0);
  Sums sums{all(kOwnWeight), zero, all(kOwnPairWeight), zero, zero, zero, zero, zero};
  HWY_UNROLL(1)  // Unrolled, GCC puts the additions off and spills their terms.
  for (int t = 0; t < kPairs; ++t) {
    Floats d[2];
    Floats w[2];
    for (int side = 0; side < 2; ++side) {
      const Neighbours& tap = rows.taps[t][side];
      d[side] = load(tap.depth + x) - depth;
      const Floats apart = hn::Abs(d[side]);
      const Floats k = opponent_distance(load(tap.guide + x), colour);
      Floats bits = load(tap.trust + x) + all(pass.nearness[t]);
      bits = hn::NegMulAdd(per_colour, k, hn::NegMulAdd(per_depth, apart, bits));
      w[side] = from_bits(hn::Max(bits, all((127 + kLeastExponent) * kOctave)));
      sums.weight += w[side];
      sums.weighted = hn::MulAdd(w[side], d[side], sums.weighted);
      sums.apart += apart;
      sums.weighted_apart = hn::MulAdd(w[side], apart, sums.weighted_apart);
      sums.colour += k;
    }
    const Floats both = w[0] * w[1];
    const Floats bend = d[0] + d[1];
    sums.pair_weight += both;
    sums.pair_weighted = hn::MulAdd(both, bend, sums.pair_weighted);
    sums.linear = hn::MulAdd(all(pass.linear[t]), bend, sums.linear);
  }
  return sums;
}

struct Features {
  Floats candidates[kCandidates];
  Shorts inputs[kInputs / 2];
};

HWY_INLINE void describe(const FixedPass& pass, const Sums& sums, const PassRows& rows, int x,
                         Features& out) {
  constexpr float kMean = 0.5F / kPairs;
  const Floats share = all(1) / sums.weight;
  const Floats candidates[kCandidates] = {
      sums.weighted * share, sums.pair_weighted / sums.pair_weight,
      sums.linear / hn::MulAdd(hn::Abs(sums.linear), all(0.5F), all(1)),
      load(own_vector(rows.own, x, kInput)) - load(rows.centre.depth + x),
      load(own_vector(rows.own, x, kChange))};
  Floats sizes[kSums + kMixes] = {
      sums.weight, sums.pair_weight, hn::MulAdd(sums.apart, all(kMean), all(kFloor)),
      hn::MulAdd(sums.weighted_apart, share, all(kFloor)),
      hn::MulAdd(sums.colour, all(kMean / (1 << -kColourShift)), all(kFloor))};
  for (int i = 0; i < kCandidates; ++i) out.candidates[i] = candidates[i];
  for (int i = 0; i < kMixes; ++i) {
    Floats mix = all(pass.mixes[i][0]) * candidates[0];
    for (int j = 1; j < kCandidates; ++j)
      mix = hn::MulAdd(all(pass.mixes[i][j]), candidates[j], mix);
    sizes[kSums + i] = hn::Abs(mix) + all(kFloor);
  }
  // Sixteen of a float's bits are (log2 - 1) / 2 in the inputs' fixed point.
  constexpr int kDropped = 24 - kInputBits;
  for (int i = 0; i < kSums + kMixes; i += 2) {
    out.inputs[i / 2] = pair(hn::ShiftRight<kDropped>(hn::BitCast(kInts, sizes[i])),
                             hn::ShiftLeft<16 - kDropped>(hn::BitCast(kInts, sizes[i + 1])));
  }
  for (int i = 0; i < kState / 2; ++i) {
    out.inputs[(kSums + kMixes) / 2 + i] = hn::BitCast(kShorts, load(own_vector(rows.own, x, i)));
  }
}

template <int kIn>
HWY_INLINE Ints fire(const Neuron<kIn>& neuron, const Shorts (&inputs)[kIn / 2]) {
  Ints sum = hn::Zero(kInts);
  Ints rest = sum;
  for (int i = 0; i < kIn / 2; ++i) {
    const Shorts weights = hn::BitCast(kShorts, hn::Set(kInts, neuron.pairs[i]));
    sum = hn::ReorderWidenMulAccumulate(kInts, inputs[i], weights, sum, rest);
  }
  return hn::RearrangeToOddPlusEven(sum, rest) + hn::Set(kInts, neuron.bias);
}

HWY_INLINE void decide(const FixedPass& pass, const Features& features, const PassRows& rows, int x,
                       bool last) {
  Shorts hidden[kHidden / 2];
  HWY_UNROLL(4)
  for (int i = 0; i < kHidden; i += 2) {
    const Ints first = hn::ShiftRight<16>(fire(pass.hidden[i], features.inputs));
    hidden[i / 2] =
        hn::Max(pair(first, fire(pass.hidden[i + 1], features.inputs)), hn::Zero(kShorts));
  }
  Floats change = all(0);
  HWY_UNROLL(5)
  for (int i = 0; i < kCandidates; ++i) {
    const Floats gain = hn::ConvertTo(kFloats, fire(pass.outputs[i], hidden));
    change = hn::MulAdd(gain, features.candidates[i], change);
  }
  change *= all(kGainScale / (1 << kOutputBits));
  store(load(rows.centre.depth + x) + change, rows.next_depth + x);
  if (last) return;
  Ints state[kState];
  HWY_UNROLL(4)
  for (int i = 0; i < kState; ++i) state[i] = fire(pass.outputs[kCandidates + i], hidden);
  store_state(state, rows.own, rows.next_trust, x);
  store(change, own_vector(rows.own, x, kChange));
}

/// `begin` is a multiple of kLanes.
inline void filter_row(const FixedPass& pass, const PassRows& rows, int begin, int end, bool last) {
  // Each step is a long chain, and the processor overlaps vectors only within a short loop.
  constexpr int kBatch = 8;
  Sums sums[kBatch];
  Features features[kBatch];
  for (int x = begin; x < end; x += kBatch * kLanes) {
    const int count = std::min(kBatch, (end - x + kLanes - 1) / kLanes);
    for (int i = 0; i < count; ++i) sums[i] = sum_taps(pass, rows, x + i * kLanes);
    for (int i = 0; i < count; ++i) describe(pass, sums[i], rows, x + i * kLanes, features[i]);
    for (int i = 0; i < count; ++i) decide(pass, features[i], rows, x + i * kLanes, last);
  }
}

}  // namespace smalti::depth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
