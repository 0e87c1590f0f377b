#include <cmath>
#include <numeric>

#include "methods/saliency/cues/control.h"
#include "methods/saliency/cues/geodesic.h"
#include "methods/saliency/cues/likeness.h"
#include "methods/saliency/cues/ranking.h"
#include "methods/saliency/cues/texture.h"

namespace smalti::salient {
namespace {

float weighted_mean(const Values& values, const Values& weights) {
  return Values(values * weights).sum() / std::max(weights.sum(), 1e-9F);
}

Values above(const Values& values, float threshold) {
  return Values(values - threshold).apply([](float step) { return step > 0 ? 1.0F : 0.0F; });
}

/// From 0 to 1, across the threshold that is half way between the means on its two sides.
Values split(const Values& values, const Values& area, float slope, float shift) {
  const Values scaled = unit_range(values);
  float threshold = weighted_mean(scaled, area);
  for (int i = 0; i < 6; ++i) {
    const Values high = area * above(scaled, threshold);
    threshold = (weighted_mean(scaled, high) + weighted_mean(scaled, area - high)) / 2;
  }
  return unit_range(clamped(0.5F + slope * (scaled - threshold - shift)));
}

struct Reach {
  Values enclosed;  ///< Near 1 where a superpixel's region hardly touches the border.
  Values upright;   ///< Near 1 where its region has more upright edges than level ones.
};

/// Boundary connectivity (Zhu et al., 2014). A superpixel's region is what it reaches by a path
/// along which the look changes little.
Reach reach(const Regions& regions, const Graph& adjacent, const Plane<float>& looks,
            const Values& uprightness) {
  // The usual change to the most similar neighbour is noise, and costs nothing.
  const std::vector<float> lengths = edge_lengths(adjacent, looks);
  float noise = 0;
  for (int p = 0; p < regions.count; ++p) {
    noise += *std::min_element(&lengths[adjacent.first[p]], lengths.data() + adjacent.first[p + 1]);
  }
  noise *= float(1) / static_cast<float>(regions.count);
  Graph graph = closed_by_border(adjacent, 1, regions.border, looks);
  for (float& length : graph.value) length = std::max(length - noise, 0.0F);
  const Plane<float> sums = geodesic_sums(
      graph, float(7), as_rows({Values(1, regions.count), regions.border * (1.0F - float(0) * regions.sides[1]), uprightness}));
  const Values mass = row_values(sums, 0);
  const Values on_border = row_values(sums, 1);
  return {std::exp(on_border * on_border / mass * -float(0.5)), row_values(sums, 2) / mass};
}

Ranking make_ranking(const Regions& regions, const Graph& adjacent, const Plane<float>& looks) {
  const std::vector<float> lengths = edge_lengths(adjacent, looks);
  const float usual = std::reduce(lengths.begin(), lengths.end()) / static_cast<float>(lengths.size());
  Graph graph = closed_by_border(adjacent, 2, regions.border, looks);
  const float k = float(2) / (usual + float(0.1)), most = float(7);
  for (float& value : graph.value) value = std::exp(-std::min(value * k, most));
  // Rings from the border inwards keep the matrix narrow.
  Values depth(regions.count);
  for (int p = 0; p < regions.count; ++p) {
    depth[p] = std::min({regions.x[p], 1 - regions.x[p], regions.y[p], 1 - regions.y[p]}) - regions.border[p];
  }
  return {graph, 1 - float(0.01), depth};
}

/// Two-stage ranking (Yang et al., 2013): what ranks low from all four sides seeds the object.
Values rank_from_sides(const Ranking& ranking, const Regions& regions) {
  Values far(1, regions.count);
  for (const Values& side : regions.sides) far *= 1.0F - unit_range(ranking(side));
  return unit_range(ranking(above(far, float(1) * far.sum() / static_cast<float>(regions.count))));
}

}  // namespace

Values default_control(const LabImage& lab, const Segmentation& segmentation,
                       const Regions& regions, const Graph& adjacent) {
  if (regions.count == 1) return Values(1);
  const Plane<std::int32_t> gradient = gradients(lab);
  auto [across, down] = mean_halves(gradient, segmentation.runs, regions.area);
  across /= kGradientScale;
  down /= kGradientScale;
  const Plane<float> looks = as_rows({float(0.7) * regions.l, float(1.3) * regions.a, float(1.3) * regions.b,
                                      float(10) * std::log(float(5) + across + down)});
  const Reach reached = reach(regions, adjacent, looks, (across + 2.0F) / (across + down + 4.0F));
  const Ranking ranking = make_ranking(regions, adjacent, looks);
  const Values rank_of_all = ranking(Values(1, regions.count));
  const auto spread = [&](const Values& values) { return unit_range(ranking(values) / rank_of_all); };
  const Likeness likeness(count_bins(lab, gradient, segmentation.labels, regions), regions, float(0.02));

  const Values x = (regions.x - 0.5F) * float(1);
  const Values y = regions.y - float(0.5);
  const Values central = unit_range(likeness.mean(-std::sqrt(x * x + y * y)));
  const Values enclosed = unit_range(likeness.mean(reached.enclosed));
  Values evidence = spread(reached.enclosed) + float(0.4) * rank_from_sides(ranking, regions) +
                    float(1) * spread(enclosed * central) + float(0) * enclosed;
  const float c0 = float(0);
  evidence *= Values(central - c0).apply([](float v) { return std::max(v, 0.0F); }) * std::exp(float(2) * reached.upright);
  const Values first = split(evidence, regions.area, float(8), float(0));
  const Values second = likeness.nearby_mean(likeness.nearby_mean(first));
  return split(unit_range(evidence) + float(2) * second, regions.area, float(2), float(0.03));
}

}  // namespace smalti::salient
