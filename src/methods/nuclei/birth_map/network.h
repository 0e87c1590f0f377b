// The network's layers over one window, a row at a time.
#pragma once

#include <array>
#include <cstdint>

#include "methods/nuclei/birth_map/weights.h"
#include "smalti/image.h"

namespace smalti::birth_map {

/// The pixels from one position of the last layer to the next.
constexpr int kFeatureStride = 4;

/// How far beyond the core a layer's output is needed, in its own positions. Layer -1 is the
/// pixels.
constexpr int border(int layer) {
  if (layer == kLayers - 1) return 1;
  const Shape& next = kShapes[layer + 1];
  const int needed = border(layer + 1) * next.stride + (next.side - next.stride) / 2;
  return layer + 1 == kJoin ? (needed + 1) / 2 : needed;
}

constexpr int kJoinedBorder = border(kJoin) + kShapes[kJoin].side / 2;
/// Where the joined input starts in each of its two parts.
constexpr int kSkipOffset = border(kSkip) - kJoinedBorder;
constexpr int kUnfoldedOffset = 2 * border(kJoin - 1) - kJoinedBorder;

/// A window, less the part of its margin that no layer reads.
PictureView used_part(PictureView window);

/// Gives the last layer over the window's core and one position around it. Nothing is padded, so a
/// value depends on the pixels alone. Each layer keeps only its last few rows, which stay in cache.
class Network {
 public:
  /// Requires a window as propose() does. Both arguments must outlive this.
  Network(const Weights& weights, PictureView window);

  int width() const { return layers_.back().kept.width(); }

  /// kFeatures bytes for each position. Rows are asked for from the top down, and the last
  /// kMostSide of them stay valid.
  const std::uint8_t* row(int y) { return output_row(kLayers - 1, y); }

 private:
  struct Rows {
    Image<std::uint8_t> kept;
    int made = 0;

    std::uint8_t* row(int y) { return kept.row(y % kept.height()); }
  };

  const std::uint8_t* output_row(int layer, int y);
  const std::uint8_t* input_row(int layer, int y);
  const std::uint8_t* joined_row(int y);

  const Weights& weights_;
  PictureView pixels_;
  std::array<Rows, kLayers> layers_;
  Rows joined_;
};

}  // namespace smalti::birth_map
