// The network's layers and their weights. training/nuclei/network.py has the same layers.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace smalti::birth_map {

struct Shape {
  std::int32_t side = 0;
  std::int32_t stride = 0;
  std::int32_t inputs = 0;
  std::int32_t outputs = 0;

  bool operator==(const Shape&) const = default;
};

constexpr int kLayers = 9;
constexpr std::array<Shape, kLayers> kShapes = {{{4, 2, 3, 16},
                                                 {4, 2, 16, 32},
                                                 {3, 1, 32, 32},
                                                 {2, 2, 32, 64},
                                                 {3, 1, 64, 64},
                                                 {3, 1, 64, 32},
                                                 {3, 1, 32, 64},
                                                 {3, 1, 48, 32},
                                                 {3, 1, 32, 32}}};
/// The input of layer kJoin is the output of layer kSkip, then that of the layer before it, whose
/// channels are unfolded into 2 x 2 positions.
constexpr int kSkip = 2;
constexpr int kJoin = 7;
constexpr int kMostSide = 4;
/// Two products of a weight and a byte then add up within 16 bits, where AVX2 saturates.
constexpr int kMostWeight = 64;

/// Without a dot product of four bytes, products add up in pairs, in 16 bits, and widening those
/// sums costs as much again. A run is as many quads of taps, within one row of the kernel, as can
/// be added in 16 bits whatever the input.
struct Runs {
  /// In quads.
  std::vector<int> lengths;
  /// For each run, output and pair: what its sum starts from, so that it can reach no lower than
  /// the least 16-bit number.
  std::vector<std::int16_t> starts;
  /// The layer's, less all those starts.
  std::vector<std::int32_t> biases;
};

/// A convolution from bytes to bytes: clamp((bias + sum of products) >> shift, 0, 255).
struct Layer {
  Shape shape;
  /// The taps are ordered by row, column and input. Tap t of output o is at
  /// (t / 4 * outputs + o) * 4 + t % 4, as dot-product instructions take them.
  std::vector<std::int8_t> weights;
  std::vector<std::int32_t> biases;
  std::vector<std::int32_t> shifts;
  Runs runs;
};

/// From a layer's weights and biases.
Runs plan_runs(const Layer& layer);

/// What the head gives for each of the 2 x 2 cells of a position of the last layer: the score's
/// logit; the offset from the cell's middle to the centre, in pixels; the log of the mean radius;
/// and half the log of the axes' ratio, times the cosine and the sine of twice the angle.
enum Output : std::uint8_t { kLogit, kOffsetX, kOffsetY, kSize, kAlong, kAcross, kOutputs };
constexpr int kFeatures = kShapes.back().outputs;
/// The head's outputs have this many bits after the point.
constexpr int kFractionBits = 16;

struct Weights {
  std::array<Layer, kLayers> layers;
  std::array<std::array<std::array<std::int16_t, kFeatures>, kOutputs>, 4> head;
  std::array<std::array<std::int32_t, kOutputs>, 4> head_biases;
};

/// Reads the format of weights.bin. Throws std::logic_error if it is not for these layers.
Weights parse_weights(std::string_view file);

/// weights.bin, as it was when the library was built.
std::string_view weights_file();
const Weights& shipped_weights();

}  // namespace smalti::birth_map
