// The default filter: bilateral passes, each steered pixel by pixel by a very small network.
//
// Depth x is in units of the damage expected. Each pixel p has a state: a and b, the sharpness of
// its weights; c, how far others should trust it; and a memory. A pass looks at kPairs pairs of
// opposite taps q, with d = x(q) - x(p), k = the distance of their colours, and the weight
//
//   w = 2^max(nearness + c(q) - 2^a k - 2^b |d|, kLeastExponent).
//
// It has five candidates for the change of x(p):
//
//   0. sum w d / (sum w + kOwnWeight)
//   1. the same over pairs, with the weight w w' and the difference d + d', which keeps planes
//   2. s / (1 + |s| / 2), where s = sum over pairs of linear * (d + d')
//   3. the way back to the input
//   4. the change that the pass before made
//
// The network sees log2 / 2 of the two denominators and, each plus kFloor, of the mean |d|, the
// weighted mean |d|, the mean k and (plus 1) kMixes magnitudes of mixed candidates; then the state.
// After one layer of rectifiers it gives a gain for each candidate, and the next state. No input
// has a sign, so depth and its negative are treated alike, and a flat map stays exactly flat.
// Powers and logarithms are linear between powers of two.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "methods/depth/rows.h"
#include "methods/depth/workers.h"

namespace smalti::depth {

constexpr int kPairs = 6;
constexpr int kCandidates = 5;
constexpr int kSums = 5;
constexpr int kMixes = 3;
constexpr int kState = 4;
constexpr int kInputs = kSums + kMixes + kState;
constexpr int kHidden = 8;
constexpr int kOutputs = kCandidates + kState;
constexpr int kMostPasses = 12;

constexpr int kTrust = 2;  ///< Where c is in the state, after a and b.
/// What a pass reads of a pixel and of no other: the state, the input, and the last change.
constexpr int kOwnPlanes = kState / 2 + 2;
constexpr float kStateLimit = 8;
constexpr float kLeastExponent = -30;
constexpr float kOwnWeight = 1.0F / 64;
constexpr float kOwnPairWeight = 1.0F / 256;
constexpr float kFloor = 1.0F / 16;
constexpr float kGainScale = 0.25F;
constexpr int kColourShift = -4;  ///< k is 2^kColourShift times the sum of absolute differences.

struct Offset {
  int x;
  int y;
};
using Taps = std::array<Offset, kPairs>;

/// The last column of a layer is its bias.
struct Pass {
  float nearness[kPairs];
  float linear[kPairs];
  float mixes[kMixes][kCandidates];
  float hidden[kHidden][kInputs + 1];
  float outputs[kOutputs][kHidden + 1];
};

struct Weights {
  float start[kState];
  Pass passes[kMostPasses];
};

/// Weights are linear in a condition, such as the quantiser. Both spans are the start of a Weights.
struct Network {
  std::span<const Taps> taps;
  std::span<const float> base;
  std::span<const float> slope;
};

/// How far one pass looks along either axis, and all of them together.
int reach(const Taps& taps);
int reach(const Network& network);

struct NetworkJob {
  const Network& network;
  float condition;
  float unit;    ///< The damage expected, in the depth's own unit.
  Source first;  ///< The estimate to start from.
  Source input;  ///< What candidate 3 leads back to.
  PictureView guide;
};

/// `out` must not overlap what the job reads. Beyond the image, the inputs' edges repeat.
void run_network(const NetworkJob& job, const Target& out, Workers& workers);

/// The most scratch memory that it takes.
std::size_t network_scratch(const Network& network);

/// The error that a quantiser leaves, in levels of 8 bits, and the networks' condition for it.
float coding_unit(double qp);
float coding_condition(double qp);

}  // namespace smalti::depth
