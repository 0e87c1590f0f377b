#include "methods/nuclei/birth_map/network.h"

#include <cstring>

#include "methods/nuclei/birth_map/birth_map.h"
#include "methods/nuclei/birth_map/convolve.h"

namespace smalti::birth_map {
namespace {

constexpr int kSkipChannels = kShapes[kSkip].outputs;
constexpr int kUnfoldedChannels = kShapes[kJoin - 1].outputs / 4;
/// The layers between the two run this far ahead of the join.
constexpr int kSkipRows = kSkipOffset + 1;

}  // namespace

PictureView used_part(PictureView window) {
  constexpr int kUnused = kMargin - border(-1);
  static_assert(kUnused >= 0);
  return window.crop({kUnused, kUnused, window.width - 2 * kUnused, window.height - 2 * kUnused});
}

Network::Network(const Weights& weights, PictureView window)
    : weights_(weights), pixels_(used_part(window)) {
  int core = window.width - 2 * kMargin;
  for (int i = 0; i < kLayers; ++i) {
    if (i == kJoin) {
      core *= 2;
      joined_.kept = {core + 2 * kJoinedBorder, kMostSide, kShapes[i].inputs};
    }
    core /= kShapes[i].stride;
    layers_[i].kept = {core + 2 * border(i), i == kSkip ? kSkipRows : kMostSide,
                       kShapes[i].outputs};
  }
}

const std::uint8_t* Network::output_row(int layer, int y) {
  const Shape& shape = kShapes[layer];
  Rows& rows = layers_[layer];
  for (; rows.made <= y; ++rows.made) {
    std::array<const std::uint8_t*, kMostSide> inputs{};
    for (int i = 0; i < shape.side; ++i) inputs[i] = input_row(layer, rows.made * shape.stride + i);
    convolve_row(weights_.layers[layer], inputs.data(), rows.kept.width(), rows.row(rows.made));
  }
  return rows.row(y);
}

const std::uint8_t* Network::input_row(int layer, int y) {
  if (layer == 0) return pixels_.row(y);
  return layer == kJoin ? joined_row(y) : output_row(layer - 1, y);
}

const std::uint8_t* Network::joined_row(int y) {
  for (; joined_.made <= y; ++joined_.made) {
    const int fine_y = joined_.made + kUnfoldedOffset;
    const std::uint8_t* coarse = output_row(kJoin - 1, fine_y / 2);
    const std::uint8_t* skip = output_row(kSkip, joined_.made + kSkipOffset);
    std::uint8_t* out = joined_.row(joined_.made);
    for (int x = 0, width = joined_.kept.width(); x < width; ++x, out += kShapes[kJoin].inputs) {
      const int fine_x = x + kUnfoldedOffset;
      const int cell = fine_x / 2 * 4 + fine_y % 2 * 2 + fine_x % 2;
      std::memcpy(out, skip + (x + kSkipOffset) * kSkipChannels, kSkipChannels);
      std::memcpy(out + kSkipChannels, coarse + cell * kUnfoldedChannels, kUnfoldedChannels);
    }
  }
  return joined_.row(y);
}

}  // namespace smalti::birth_map
