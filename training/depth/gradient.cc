// The squared error of the network of methods/depth/network.h on one patch, and its gradient. The
// rough powers and logarithms are given the derivatives of the true ones.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <numbers>

#include "methods/depth/network.h"
#include "simd/denormals.h"

using namespace smalti::depth;

namespace {

constexpr int kLanes = 16;
constexpr int kWidth = 64;  // Of a patch, as in network.py.
constexpr int kHeight = 48;
constexpr int kVectors = kWidth / kLanes;
constexpr int kPad = kLanes;  // No tap reaches further.
constexpr int kStride = kWidth + 2 * kPad;
constexpr float kLn2 = std::numbers::ln2_v<float>;
constexpr float kMean = 0.5F / kPairs;

using V [[gnu::vector_size(4 * kLanes)]] = float;
using Ints [[gnu::vector_size(4 * kLanes)]] = std::int32_t;
using Bytes [[gnu::vector_size(4 * kLanes)]] = std::uint8_t;
using Row = V[kVectors];

V load(const float* from) {
  V v;
  std::memcpy(&v, from, sizeof v);
  return v;
}
void store(V v, float* to) { std::memcpy(to, &v, sizeof v); }
void add(V v, float* to) { store(load(to) + v, to); }
V at_least(V v, float least) { return v > least ? v : least; }
V magnitude(V v) { return std::bit_cast<V>(std::bit_cast<Ints>(v) & 0x7FFFFFFF); }
V times_sign(V v, V of) { return of > 0 ? v : of < 0 ? -v : 0; }
V power(V x) { return std::bit_cast<V>(__builtin_convertvector((x + 127) * 0x1p23F, Ints)); }
V half_log(V x) { return __builtin_convertvector(std::bit_cast<Ints>(x), V) * 0x1p-24F - 63.5F; }

float total(V v) {
  float sum = 0;
  for (int i = 0; i < kLanes; ++i) sum += v[i];
  return sum;
}

V colour_distance(V a, V b) {
  const auto p = std::bit_cast<Bytes>(a);
  const auto q = std::bit_cast<Bytes>(b);
  const auto apart = std::bit_cast<Ints>(Bytes((p > q ? p : q) - (p > q ? q : p)));
  const Ints sum = (apart & 255) + ((apart >> 8) & 255) + (apart >> 16);
  return __builtin_convertvector(sum, V) * (1.0F / (1 << -kColourShift));
}

struct Plane {
  alignas(V) float values[kStride * (kHeight + 2 * kPad)];

  float* at(int x, int y) { return values + (y + kPad) * kStride + x + kPad; }

  void read(const void* patch) {
    for (int y = 0; y < kHeight; ++y) {
      std::memcpy(at(0, y), static_cast<const float*>(patch) + y * kWidth, sizeof(Row));
    }
  }
  void repeat_edges() {
    for (int y = 0; y < kHeight; ++y) {
      std::fill_n(at(-kPad, y), kPad, *at(0, y));
      std::fill_n(at(kWidth, y), kPad, *at(kWidth - 1, y));
    }
    for (int y = 1; y <= kPad; ++y) {
      std::copy_n(at(-kPad, 0), kStride, at(-kPad, -y));
      std::copy_n(at(-kPad, kHeight - 1), kStride, at(-kPad, kHeight - 1 + y));
    }
  }
  /// The adjoint of repeat_edges().
  void fold_edges() {
    for (int y = 1; y <= kPad; ++y) {
      for (int x = -kPad; x < kWidth + kPad; x += kLanes) {
        add(load(at(x, -y)), at(x, 0));
        add(load(at(x, kHeight - 1 + y)), at(x, kHeight - 1));
      }
    }
    for (int y = 0; y < kHeight; ++y) {
      *at(0, y) += total(load(at(-kPad, y)));
      *at(kWidth - 1, y) += total(load(at(kWidth, y)));
    }
  }
};

/// What goes from one pass to the next, or the gradient of that.
struct Planes {
  Plane depth;
  Plane change;
  Plane state[kState];
};

/// The gradient of a Pass, before its lanes are summed.
struct PassGradient {
  V nearness[kPairs];
  V linear[kPairs];
  V mixes[kMixes][kCandidates];
  V hidden[kHidden][kInputs + 1];
  V outputs[kOutputs][kHidden + 1];
};
static_assert(sizeof(PassGradient) == kLanes * sizeof(Pass));

template <int kOut, int kIn>
void layer(const float (&weights)[kOut][kIn + 1], const Row (&in)[kIn], Row (&out)[kOut]) {
  for (int o = 0; o < kOut; ++o) {
    for (int v = 0; v < kVectors; ++v) {
      V sum = V{} + weights[o][kIn];
      for (int i = 0; i < kIn; ++i) sum += weights[o][i] * in[i][v];
      out[o][v] = sum;
    }
  }
}

template <int kOut, int kIn>
void layer_back(const float (&weights)[kOut][kIn + 1], const Row (&in)[kIn],
                const Row (&g_out)[kOut], V (&g_weights)[kOut][kIn + 1], Row (&g_in)[kIn]) {
  for (int i = 0; i < kIn; ++i) {
    Row sums = {};
    for (int o = 0; o < kOut; ++o) {
      V product = g_weights[o][i];
      for (int v = 0; v < kVectors; ++v) {
        sums[v] += weights[o][i] * g_out[o][v];
        product += g_out[o][v] * in[i][v];
      }
      g_weights[o][i] = product;
    }
    std::copy_n(sums, kVectors, g_in[i]);
  }
  for (int o = 0; o < kOut; ++o) {
    for (const V& g : g_out[o]) g_weights[o][kIn] += g;
  }
}

/// One pass along one row, with every value that the way back needs. g_x is the gradient of x.
class RowPass {
 public:
  RowPass(const Pass& pass, const Taps& taps, Planes& from, Plane& input, Plane& guide, int y)
      : pass_(pass), taps_(taps), y_(y) {
    for (int v = 0; v < kVectors; ++v) describe(from, input, guide, v);
    layer<kHidden, kInputs>(pass.hidden, inputs_, hidden_);
    for (Row& row : hidden_) {
      for (V& unit : row) unit = at_least(unit, 0);
    }
    layer<kOutputs, kHidden>(pass.outputs, hidden_, outputs_);
  }

  void forward(Planes& from, Planes& to) const {
    for (int v = 0, x = 0; v < kVectors; ++v, x += kLanes) {
      V change = {};
      for (int i = 0; i < kCandidates; ++i)
        change += kGainScale * outputs_[i][v] * candidates_[i][v];
      store(change, to.change.at(x, y_));
      store(load(from.depth.at(x, y_)) + change, to.depth.at(x, y_));
      for (int i = 0; i < kState; ++i) {
        const V floored = at_least(outputs_[kCandidates + i][v], -kStateLimit);
        store(-at_least(-floored, -kStateLimit), to.state[i].at(x, y_));
      }
    }
  }

  void backward(Planes& g_to, Planes& g_from, PassGradient& g_pass) const {
    Row g_change, g_outputs[kOutputs], g_hidden[kHidden], g_inputs[kInputs];
    for (int v = 0, x = 0; v < kVectors; ++v, x += kLanes) {
      g_change[v] = kGainScale * (load(g_to.depth.at(x, y_)) + load(g_to.change.at(x, y_)));
      for (int i = 0; i < kCandidates; ++i) g_outputs[i][v] = g_change[v] * candidates_[i][v];
      for (int i = 0; i < kState; ++i) {
        const V size = magnitude(outputs_[kCandidates + i][v]);
        g_outputs[kCandidates + i][v] = size < kStateLimit ? load(g_to.state[i].at(x, y_)) : 0;
      }
    }
    layer_back<kOutputs, kHidden>(pass_.outputs, hidden_, g_outputs, g_pass.outputs, g_hidden);
    for (int h = 0; h < kHidden; ++h) {
      for (int v = 0; v < kVectors; ++v) g_hidden[h][v] = hidden_[h][v] > 0 ? g_hidden[h][v] : 0;
    }
    layer_back<kHidden, kInputs>(pass_.hidden, inputs_, g_hidden, g_pass.hidden, g_inputs);
    for (int v = 0; v < kVectors; ++v) {
      add(load(g_to.depth.at(v * kLanes, y_)), g_from.depth.at(v * kLanes, y_));
      describe_back(g_change[v], g_inputs, g_from, g_pass, v);
    }
  }

 private:
  int offset(int t, int side) const { return (1 - 2 * side) * (taps_[t].x + taps_[t].y * kStride); }

  void describe(Planes& from, Plane& input, Plane& guide, int v) {
    const int x = v * kLanes;
    const V centre = load(from.depth.at(x, y_));
    const V per_colour = per_colour_[v] = power(load(from.state[0].at(x, y_)));
    const V per_depth = per_depth_[v] = power(load(from.state[1].at(x, y_)));
    V weight = V{} + kOwnWeight, pair_weight = V{} + kOwnPairWeight;
    V weighted = {}, pair_weighted = {}, linear = {}, apart = {}, weighted_apart = {}, colour = {};
    for (int t = 0; t < kPairs; ++t) {
      auto& [d, k, w] = pairs_[v][t];
      for (int side = 0; side < 2; ++side) {
        const int q = offset(t, side);
        d[side] = load(from.depth.at(x, y_) + q) - centre;
        k[side] = colour_distance(load(guide.at(x, y_) + q), load(guide.at(x, y_)));
        const V exponent = pass_.nearness[t] + load(from.state[kTrust].at(x, y_) + q) -
                           per_colour * k[side] - per_depth * magnitude(d[side]);
        w[side] = power(at_least(exponent, kLeastExponent));
        weight += w[side];
        weighted += w[side] * d[side];
        apart += magnitude(d[side]);
        weighted_apart += w[side] * magnitude(d[side]);
        colour += k[side];
      }
      pair_weight += w[0] * w[1];
      pair_weighted += w[0] * w[1] * (d[0] + d[1]);
      linear += pass_.linear[t] * (d[0] + d[1]);
    }
    squash_[v] = 1 / (1 + magnitude(linear) / 2);
    const V candidates[kCandidates] = {weighted / weight, pair_weighted / pair_weight,
                                       linear * squash_[v], load(input.at(x, y_)) - centre,
                                       load(from.change.at(x, y_))};
    const V sizes[kSums] = {weight, pair_weight, apart * kMean + kFloor,
                            weighted_apart / weight + kFloor, colour * kMean + kFloor};
    for (int i = 0; i < kCandidates; ++i) candidates_[i][v] = candidates[i];
    for (int i = 0; i < kSums; ++i) inputs_[i][v] = half_log(sizes_[i][v] = sizes[i]);
    for (int i = 0; i < kMixes; ++i) {
      V mix = {};
      for (int j = 0; j < kCandidates; ++j) mix += pass_.mixes[i][j] * candidates[j];
      mixes_[i][v] = mix;
      inputs_[kSums + i][v] = half_log(magnitude(mix) + kFloor) + 1;
    }
    for (int i = 0; i < kState; ++i) inputs_[kSums + kMixes + i][v] = load(from.state[i].at(x, y_));
  }

  void describe_back(V g_change, const Row (&g_inputs)[kInputs], Planes& g_from,
                     PassGradient& g_pass, int v) const {
    const int x = v * kLanes;
    V g_candidates[kCandidates], g_sizes[kSums], g_state[kState];
    for (int j = 0; j < kCandidates; ++j) g_candidates[j] = g_change * outputs_[j][v];
    for (int i = 0; i < kMixes; ++i) {
      const V mix = mixes_[i][v];
      const V g_mix =
          times_sign(g_inputs[kSums + i][v] / (2 * kLn2 * (magnitude(mix) + kFloor)), mix);
      for (int j = 0; j < kCandidates; ++j) {
        g_candidates[j] += g_mix * pass_.mixes[i][j];
        g_pass.mixes[i][j] += g_mix * candidates_[j][v];
      }
    }
    for (int i = 0; i < kSums; ++i) g_sizes[i] = g_inputs[i][v] / (2 * kLn2 * sizes_[i][v]);
    for (int i = 0; i < kState; ++i) g_state[i] = g_inputs[kSums + kMixes + i][v];
    const V g_weighted = g_candidates[0] / sizes_[0][v];
    const V g_weighted_apart = g_sizes[3] / sizes_[0][v];
    const V g_weight =
        g_sizes[0] - g_weighted * candidates_[0][v] - g_weighted_apart * (sizes_[3][v] - kFloor);
    const V g_pair_weighted = g_candidates[1] / sizes_[1][v];
    const V g_pair_weight = g_sizes[1] - g_pair_weighted * candidates_[1][v];
    const V g_linear = g_candidates[2] * squash_[v] * squash_[v];
    V g_centre = -g_candidates[3];
    for (int t = 0; t < kPairs; ++t) {
      const auto& [d, k, w] = pairs_[v][t];
      const V both = w[0] * w[1];
      const V bend = d[0] + d[1];
      const V g_log_both = (g_pair_weight + g_pair_weighted * bend) * both;
      const V g_bend = g_pair_weighted * both + g_linear * pass_.linear[t];
      g_pass.linear[t] += g_linear * bend;
      for (int side = 0; side < 2; ++side) {
        const V apart = magnitude(d[side]);
        const V g_w = g_weight + g_weighted * d[side] + g_weighted_apart * apart;
        const V g_exponent = kLn2 * (g_w * w[side] + g_log_both);
        const V g_apart =
            g_sizes[2] * kMean + g_weighted_apart * w[side] - g_exponent * per_depth_[v];
        const V g_d = g_bend + g_weighted * w[side] + times_sign(g_apart, d[side]);
        g_pass.nearness[t] += g_exponent;
        g_state[0] -= kLn2 * g_exponent * k[side] * per_colour_[v];
        g_state[1] -= kLn2 * g_exponent * apart * per_depth_[v];
        add(g_exponent, g_from.state[kTrust].at(x, y_) + offset(t, side));
        add(g_d, g_from.depth.at(x, y_) + offset(t, side));
        g_centre -= g_d;
      }
    }
    add(g_centre, g_from.depth.at(x, y_));
    store(g_candidates[4], g_from.change.at(x, y_));
    for (int i = 0; i < kState; ++i) add(g_state[i], g_from.state[i].at(x, y_));
  }

  struct Pair {
    V d[2], k[2], w[2];
  };

  const Pass& pass_;
  const Taps& taps_;
  int y_;
  Pair pairs_[kVectors][kPairs];
  Row per_colour_, per_depth_, squash_;
  Row sizes_[kSums], candidates_[kCandidates], mixes_[kMixes];
  Row inputs_[kInputs], hidden_[kHidden], outputs_[kOutputs];
};

}  // namespace

/// `weights` and `g_weights` are the first `passes` passes of a Weights. Depths are in units.
extern "C" float gradient(const Taps* taps, int passes, const Weights* weights, const float* first,
                          const float* input_patch, const std::uint32_t* guide_patch,
                          const float* truth, const float* importance, float* g_weights) {
  [[maybe_unused]] const smalti::FlushDenormals flush;
  static Planes planes[kMostPasses + 1], g_planes[2];
  static Plane input, guide;
  planes[0].depth.read(first);
  for (int i = 0; i < kState; ++i) std::ranges::fill(planes[0].state[i].values, weights->start[i]);
  input.read(input_patch);
  guide.read(guide_patch);
  guide.repeat_edges();
  const auto row = [&](int i, int y) {
    return RowPass(weights->passes[i], taps[i], planes[i], input, guide, y);
  };
  for (int i = 0; i < passes; ++i) {
    planes[i].depth.repeat_edges();
    planes[i].state[kTrust].repeat_edges();
    for (int y = 0; y < kHeight; ++y) row(i, y).forward(planes[i], planes[i + 1]);
  }

  Planes* g_to = &g_planes[0];
  Planes* g_from = &g_planes[1];
  std::memset(g_to, 0, sizeof(Planes));
  V loss = {};
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; x += kLanes) {
      const V error = load(planes[passes].depth.at(x, y)) - load(truth + y * kWidth + x);
      const V weighted = error * load(importance + y * kWidth + x);
      loss += weighted * error;
      store(2 * weighted, g_to->depth.at(x, y));
    }
  }
  constexpr int kPerPass = sizeof(Pass) / sizeof(float);
  for (int i = passes - 1; i >= 0; --i) {
    std::memset(g_from, 0, sizeof(Planes));
    PassGradient g_pass{};
    for (int y = 0; y < kHeight; ++y) row(i, y).backward(*g_to, *g_from, g_pass);
    g_from->depth.fold_edges();
    g_from->state[kTrust].fold_edges();
    std::ranges::transform(std::bit_cast<std::array<V, kPerPass>>(g_pass),
                           g_weights + kState + i * kPerPass, total);
    std::swap(g_to, g_from);
  }
  for (int i = 0; i < kState; ++i) {
    V sum = {};
    for (int y = 0; y < kHeight; ++y) {
      for (int x = 0; x < kWidth; x += kLanes) sum += load(g_to->state[i].at(x, y));
    }
    g_weights[i] = total(sum);
  }
  return total(loss);
}
