// The network as plain loops over whole images, padded with zeros as in training.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>

#include "methods/nuclei/birth_map/weights.h"
#include "smalti/image.h"

namespace smalti::birth_map {

inline Picture random_bytes(std::mt19937& random, int width, int height, int channels) {
  Picture bytes(width, height, channels);
  for (std::uint8_t& byte : bytes.samples()) byte = random();
  return bytes;
}

inline Picture plain_layer(const Layer& layer, PictureView in, int padding) {
  const auto [side, stride, inputs, outputs] = layer.shape;
  Picture out((in.width + 2 * padding - side) / stride + 1,
              (in.height + 2 * padding - side) / stride + 1, outputs);
  for (int y = 0; y < out.height(); ++y) {
    for (int x = 0; x < out.width(); ++x) {
      std::vector<std::int32_t> sums = layer.biases;
      for (int tap = 0; tap < side * side * inputs; ++tap) {
        const int u = x * stride + tap / inputs % side - padding;
        const int v = y * stride + tap / inputs / side - padding;
        if (u < 0 || v < 0 || u >= in.width || v >= in.height) continue;
        const int byte = in(u, v, tap % inputs);
        const std::int8_t* weights = &layer.weights[tap / 4 * outputs * 4 + tap % 4];
        for (int o = 0; o < outputs; ++o) sums[o] += byte * weights[4 * o];
      }
      for (int o = 0; o < outputs; ++o) {
        out(x, y, o) = std::clamp(sums[o] >> layer.shifts[o], 0, 255);
      }
    }
  }
  return out;
}

inline Picture plain_join(PictureView skip, PictureView coarse) {
  const int quarter = coarse.channels / 4;
  Picture out(skip.width, skip.height, skip.channels + quarter);
  for (int y = 0; y < skip.height; ++y) {
    for (int x = 0; x < skip.width; ++x) {
      std::uint8_t* rest = std::copy_n(&skip(x, y), skip.channels, &out(x, y));
      std::copy_n(&coarse(x / 2, y / 2, (y % 2 * 2 + x % 2) * quarter), quarter, rest);
    }
  }
  return out;
}

/// The last layer, over the whole window.
inline Picture plain_network(const Weights& weights, PictureView window) {
  std::array<Picture, kLayers> outputs;
  for (int i = 0; i < kLayers; ++i) {
    if (i == kJoin) outputs[i - 1] = plain_join(outputs[kSkip], outputs[i - 1]);
    const PictureView in = i == 0 ? window : PictureView(outputs[i - 1]);
    outputs[i] = plain_layer(weights.layers[i], in, (kShapes[i].side - 1) / 2);
  }
  return std::move(outputs.back());
}

}  // namespace smalti::birth_map
