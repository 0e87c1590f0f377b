#include "methods/saliency/cues/decide.h"

#include <algorithm>
#include <vector>

namespace smalti::salient {

float two_means(const Values& values, const Values& area) {
  float threshold = weighted_mean(values, area);
  for (int i = 0; i < 6; ++i) {
    const Values high = area * above(values, threshold);
    threshold = (weighted_mean(values, high) + weighted_mean(values, area - high)) / 2;
  }
  return threshold;
}

float cleanest_threshold(const Values& values, float guess, const Histograms& histograms,
                         const Regions& regions) {
  constexpr int kLevels = 20;
  constexpr float kLeeway = 0.1F;
  constexpr float kPurityWeight = 40;
  constexpr float kBorderWeight = 80;
  std::vector<int> level_of(regions.count);
  Values thresholds(kLevels);
  Values on_border(kLevels);
  for (int p = 0; p < regions.count; ++p) {
    level_of[p] = std::min(static_cast<int>(values[p] * kLevels), kLevels - 1);
    on_border[level_of[p]] += regions.border[p];
  }
  for (int level = kLevels - 1; level > 0; --level) {
    on_border[level - 1] += on_border[level];
    thresholds[level] = static_cast<float>(level) / kLevels;
  }
  const Values miss = (thresholds - guess) / kLeeway;
  const Values merit = kPurityWeight * purity(histograms, level_of, kLevels) -
                       kBorderWeight * on_border / regions.border.sum() - miss * miss / 2.0F;
  // A mean rather than the best, so that it changes smoothly with the picture.
  return weighted_mean(thresholds, std::exp(merit - merit.max()));
}

Values without_specks(const Values& object, const Values& weight, const Graph& adjacent) {
  constexpr float kEnough = 0.15F;  // Of the heaviest piece. At half of this, a piece is gone.
  const int count = adjacent.vertices();
  Values piece_weight(-1, count);
  std::vector<int> piece;
  for (int seed = 0; seed < count; ++seed) {
    const auto join = [&](int p) {
      if (object[p] < 0.5F || piece_weight[p] >= 0) return;
      piece_weight[p] = 0;
      piece.push_back(p);
    };
    piece.clear();
    join(seed);
    float sum = 0;
    for (std::size_t i = 0; i < piece.size(); ++i) {
      sum += weight[piece[i]];
      for (const int q : adjacent.neighbours(piece[i])) join(q);
    }
    for (const int p : piece) piece_weight[p] = sum;
  }
  const float enough = std::max(kEnough * piece_weight.max(), 1e-9F);
  Values result = object;
  for (int p = 0; p < count; ++p) {
    if (piece_weight[p] >= 0) result[p] *= std::clamp(2 * piece_weight[p] / enough - 1, 0.0F, 1.0F);
  }
  return result;
}

}  // namespace smalti::salient
