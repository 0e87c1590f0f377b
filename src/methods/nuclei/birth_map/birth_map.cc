#include "methods/nuclei/birth_map/birth_map.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/fork.h"
#include "methods/nuclei/birth_map/convolve.h"
#include "methods/nuclei/birth_map/marks.h"
#include "methods/nuclei/birth_map/network.h"
#include "methods/nuclei/birth_map/peaks.h"
#include "methods/nuclei/birth_map/weights.h"

namespace smalti::birth_map {
namespace {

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

std::int32_t least_logit() {
  return made_once([] {
    std::int32_t logit = 16 << kFractionBits;
    for (int step = logit; step > 0; step /= 2) {
      if (score_of(logit - step) >= kLeastScore) logit -= step;
    }
    return logit;
  });
}

std::vector<Proposal> proposals_of(std::span<const Peak> peaks) {
  const auto middle = [](int cell) { return kMargin + (cell - 2) * kCell + kCell / 2; };
  std::vector<Proposal> proposals;
  proposals.reserve(peaks.size());
  for (const auto& [x, y, outputs] : peaks)
    proposals.push_back(decode(outputs, middle(x), middle(y)));
  return proposals;
}

std::vector<Proposal> propose(PictureView window) {
  if (window.channels != 3 || window.width % kAlignment != 0 || window.height % kAlignment != 0) {
    throw std::invalid_argument("the birth map needs an RGB window of an aligned size");
  }
  if (std::min(window.width, window.height) <= 2 * kMargin) return {};
  const std::int32_t least = least_logit();
  const Weights& weights = shipped_weights();
  Network network(weights, window);

  const int columns = 2 * network.width();
  const int rows = (window.height - 2 * kMargin) / kCell + 4;
  Image<std::int32_t> logits(columns, 3);
  const auto fill_logits = [&](int y) {
    score_row(weights, network.row(y / 2), y % 2, network.width(), logits.row(y % 3));
  };

  std::vector<Peak> peaks;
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
      Peak& peak = peaks.emplace_back(Peak{x, y});
      for (int i = 0; i < kOutputs; ++i) peak.outputs[i] = head(weights, features, x, y, i);
    }
  }
  return proposals_of(peaks);
}

}  // namespace smalti::birth_map
