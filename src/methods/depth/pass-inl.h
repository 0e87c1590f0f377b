// One pass of the network, along one row. network.h gives the equations.
#if defined(SMALTI_DEPTH_PASS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_DEPTH_PASS_INL_H
#undef SMALTI_DEPTH_PASS_INL_H
#else
#define SMALTI_DEPTH_PASS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "methods/depth/network.h"
#include "methods/depth/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::depth::HWY_NAMESPACE {

/// Rows, shifted by a tap's offset.
struct Neighbours {
  const float* depth;
  const float* trust;  ///< Times kOctave.
  const std::uint32_t* guide;
};

/// A row of a pixel's own values has one vector of each in turn. The state's trust is kept with the
/// neighbours, and the input has its place.
constexpr int kOwnInput = kTrust;
constexpr int kOwnChange = kState;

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

inline void start_row(const float (&start)[kState], const float* input, float* trust, float* own,
                      int begin, int end) {
  for (int x = begin; x < end; x += kLanes) {
    store(all(start[kTrust] * kOctave), trust + x);
    for (int i = 0; i < kState; ++i) {
      store(i == kOwnInput ? load(input + x) : all(start[i]), own_vector(own, x, i));
    }
    store(all(0), own_vector(own, x, kOwnChange));
  }
}

/// What the taps of one vector of pixels add up to.
struct Sums {
  Floats weight, weighted, pair_weight, pair_weighted, linear, apart, weighted_apart, colour;
};

/// `nearness` is as the bits of a float.
HWY_INLINE Sums sum_taps(const Pass& pass, const float* nearness, const PassRows& rows, int x) {
  const Floats depth = load(rows.centre.depth + x);
  const Pixels colour = load(rows.centre.guide + x);
  const Floats per_colour = rough_exp2(load(own_vector(rows.own, x, 0)), 23 + kColourShift);
  const Floats per_depth = rough_exp2(load(own_vector(rows.own, x, 1)), 23);
  const Floats zero = all(0);
  Sums sums{all(kOwnWeight), zero, all(kOwnPairWeight), zero, zero, zero, zero, zero};
  HWY_UNROLL(6)
  for (int t = 0; t < kPairs; ++t) {
    Floats d[2];
    Floats w[2];
    for (int side = 0; side < 2; ++side) {
      const Neighbours& tap = rows.taps[t][side];
      d[side] = load(tap.depth + x) - depth;
      const Floats apart = hn::Abs(d[side]);
      const Floats k = opponent_distance(load(tap.guide + x), colour);
      Floats bits = load(tap.trust + x) + all(nearness[t]);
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
  Floats inputs[kInputs];
};

HWY_INLINE void describe(const Pass& pass, const Sums& sums, const PassRows& rows, int x,
                         Features& out) {
  constexpr float kMean = 0.5F / kPairs;
  const Floats share = all(1) / sums.weight;
  const Floats candidates[kCandidates] = {
      sums.weighted * share, sums.pair_weighted / sums.pair_weight,
      sums.linear / hn::MulAdd(hn::Abs(sums.linear), all(0.5F), all(1)),
      load(own_vector(rows.own, x, kOwnInput)) - load(rows.centre.depth + x),
      load(own_vector(rows.own, x, kOwnChange))};
  const Floats sizes[kSums] = {
      sums.weight, sums.pair_weight, hn::MulAdd(sums.apart, all(kMean), all(kFloor)),
      hn::MulAdd(sums.weighted_apart, share, all(kFloor)),
      hn::MulAdd(sums.colour, all(kMean / (1 << -kColourShift)), all(kFloor))};
  for (int i = 0; i < kCandidates; ++i) out.candidates[i] = candidates[i];
  for (int i = 0; i < kSums; ++i) out.inputs[i] = rough_log2(sizes[i], 0.5F);
  for (int i = 0; i < kMixes; ++i) {
    Floats mix = all(pass.mixes[i][0]) * candidates[0];
    for (int j = 1; j < kCandidates; ++j)
      mix = hn::MulAdd(all(pass.mixes[i][j]), candidates[j], mix);
    out.inputs[kSums + i] = rough_log2(hn::Abs(mix) + all(kFloor), 0.5F, 1);
  }
  for (int i = 0; i < kState; ++i) {
    out.inputs[kSums + kMixes + i] = i == kTrust ? load(rows.centre.trust + x) * all(1 / kOctave)
                                                 : load(own_vector(rows.own, x, i));
  }
}

/// Outputs kFirst to kFirst + kCount of a layer.
template <int kFirst, int kCount, int kRows, int kIn>
HWY_INLINE void layer(const float (&weights)[kRows][kIn + 1], const Floats (&in)[kIn],
                      Floats (&out)[kCount]) {
  for (int o = 0; o < kCount; ++o) out[o] = all(weights[kFirst + o][kIn]);
  HWY_UNROLL(16)
  for (int i = 0; i < kIn; ++i) {
    for (int o = 0; o < kCount; ++o)
      out[o] = hn::MulAdd(all(weights[kFirst + o][i]), in[i], out[o]);
  }
}

HWY_INLINE void decide(const Pass& pass, const Features& features, const PassRows& rows, int x,
                       bool last) {
  Floats hidden[kHidden];
  layer<0, kHidden>(pass.hidden, features.inputs, hidden);
  for (Floats& unit : hidden) unit = hn::Max(unit, all(0));
  Floats gains[kCandidates];
  layer<0, kCandidates>(pass.outputs, hidden, gains);
  Floats change = gains[0] * features.candidates[0];
  for (int i = 1; i < kCandidates; ++i)
    change = hn::MulAdd(gains[i], features.candidates[i], change);
  change *= all(kGainScale);
  store(load(rows.centre.depth + x) + change, rows.next_depth + x);
  if (last) return;
  Floats state[kState];
  layer<kCandidates, kState>(pass.outputs, hidden, state);
  store(change, own_vector(rows.own, x, kOwnChange));
  for (int i = 0; i < kState; ++i) {
    const Floats held = hn::Clamp(state[i], all(-kStateLimit), all(kStateLimit));
    if (i == kTrust) {
      store(held * all(kOctave), rows.next_trust + x);
    } else {
      store(held, own_vector(rows.own, x, i));
    }
  }
}

/// `begin` is a multiple of kLanes.
inline void filter_row(const Pass& pass, const PassRows& rows, int begin, int end, bool last) {
  float nearness[kPairs];
  for (int t = 0; t < kPairs; ++t) nearness[t] = (pass.nearness[t] + 127) * kOctave;
  // Each step is a long chain, and the processor overlaps vectors only within a short loop.
  constexpr int kBatch = 8;
  Sums sums[kBatch];
  Features features[kBatch];
  for (int x = begin; x < end; x += kBatch * kLanes) {
    const int count = std::min(kBatch, (end - x + kLanes - 1) / kLanes);
    for (int i = 0; i < count; ++i) sums[i] = sum_taps(pass, nearness, rows, x + i * kLanes);
    for (int i = 0; i < count; ++i) describe(pass, sums[i], rows, x + i * kLanes, features[i]);
    for (int i = 0; i < count; ++i) decide(pass, features[i], rows, x + i * kLanes, last);
  }
}

}  // namespace smalti::depth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
