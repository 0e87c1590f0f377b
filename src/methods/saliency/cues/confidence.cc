#include "methods/saliency/cues/confidence.h"

#include <cmath>

#include "methods/saliency/graph/pairs.h"

namespace smalti::salient {

float confidence(const Regions& regions, const Graph& adjacent, const Values& solution) {
  const Values object = above(solution, 0.5F);
  if (object.max() == 0 || object.min() == 1) return 0;

  const std::vector<float> lengths =
      edge_lengths(adjacent, as_rows({regions.l, regions.a, regions.b}));
  float steps = 0;
  float crossings = 0;
  for (int p = 0; p < regions.count; ++p) {
    for (int edge = adjacent.first[p]; edge < adjacent.first[p + 1]; ++edge) {
      if (object[p] <= object[adjacent.target[edge]]) continue;
      steps += lengths[edge];
      ++crossings;
    }
  }
  const auto colours_of = [&](const std::valarray<bool>& chosen) {
    return as_rows({regions.l[chosen], regions.a[chosen], regions.b[chosen]});
  };
  const Graph nearest =
      nearest_neighbours(colours_of(object > 0.0F), colours_of(object == 0.0F), 1);
  const Values gaps = std::sqrt(Values(nearest.value.data(), nearest.value.size()));

  const float contrast = steps / crossings;
  const float gap = gaps.sum() / static_cast<float>(gaps.size());
  const float odds =
      contrast * contrast * gap / (2500 + 250'000 * weighted_mean(object, regions.border));
  return odds / (1 + odds);
}

}  // namespace smalti::salient
