#include "methods/nuclei/birth_map/birth_map.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "methods/nuclei/birth_map/marks.h"
#include "methods/nuclei/birth_map/network.h"
#include "methods/nuclei/birth_map/weights.h"

namespace smalti::birth_map {
namespace {

/// The birth map has 2 x 2 cells for each position of the last layer.
constexpr int kCell = kFeatureStride / 2;

const Weights& shipped_weights() {
  static const Weights weights = parse_weights(weights_file());
  return weights;
}

/// The least logit that has kLeastScore.
std::int32_t least_logit() {
  std::int32_t logit = 16 << kFractionBits;
  for (int step = logit; step > 0; step /= 2) {
    if (score_of(logit - step) >= kLeastScore) logit -= step;
  }
  return logit;
}

/// One of the head's outputs for cell (x, y), from the row of features that the cell lies in.
std::int32_t head(const Weights& weights, const std::uint8_t* features, int x, int y, int output) {
  const int cell = y % 2 * 2 + x % 2;
  const std::uint8_t* position = features + x / 2 * kFeatures;
  std::int32_t sum = weights.head_biases[cell][output];
  for (int i = 0; i < kFeatures; ++i) sum += weights.head[cell][output][i] * position[i];
  return sum;
}

/// Of equal neighbours, the first in raster order is the maximum.
bool is_maximum(const std::int32_t* above, const std::int32_t* here, const std::int32_t* below) {
  return *here > std::max({above[-1], above[0], above[1], here[-1]}) &&
         *here >= std::max({here[1], below[-1], below[0], below[1]});
}

}  // namespace

std::vector<Proposal> propose(PictureView window) {
  if (window.channels != 3 || window.width % kAlignment != 0 || window.height % kAlignment != 0) {
    throw std::invalid_argument("the birth map needs an RGB window of an aligned size");
  }
  if (std::min(window.width, window.height) <= 2 * kMargin) return {};
  static const std::int32_t least = least_logit();
  const Weights& weights = shipped_weights();
  Network network(weights, window);

  // Cells are counted from two before the core, where the network's rows start.
  const int columns = 2 * network.width();
  const int rows = (window.height - 2 * kMargin) / kCell + 4;
  const auto middle = [](int cell) { return kMargin + (cell - 2) * kCell + kCell / 2; };
  Image<std::int32_t> logits(columns, 3);
  const auto fill_logits = [&](int y) {
    const std::uint8_t* features = network.row(y / 2);
    std::int32_t* out = logits.row(y % 3);
    for (int x = 0; x < columns; ++x) out[x] = head(weights, features, x, y, kLogit);
  };

  std::vector<Proposal> proposals;
  fill_logits(1);
  fill_logits(2);
  for (int y = 2; y < rows - 2; ++y) {
    fill_logits(y + 1);
    const std::int32_t* above = logits.row((y - 1) % 3);
    const std::int32_t* here = logits.row(y % 3);
    const std::int32_t* below = logits.row((y + 1) % 3);
    for (int x = 2; x < columns - 2; ++x) {
      if (here[x] < least || !is_maximum(above + x, here + x, below + x)) continue;
      const std::uint8_t* features = network.row(y / 2);
      std::array<std::int32_t, kOutputs> outputs{};
      for (int i = 0; i < kOutputs; ++i) outputs[i] = head(weights, features, x, y, i);
      proposals.push_back(decode(outputs, middle(x), middle(y)));
    }
  }
  return proposals;
}

}  // namespace smalti::birth_map
