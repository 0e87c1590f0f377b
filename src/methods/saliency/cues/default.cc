// The default control map. docs/benchmarks.md says how its constants were chosen.
#include <cmath>
#include <numeric>

#include "methods/saliency/cues/control.h"
#include "methods/saliency/cues/decide.h"
#include "methods/saliency/cues/geodesic.h"
#include "methods/saliency/cues/likeness.h"
#include "methods/saliency/cues/ranking.h"
#include "methods/saliency/cues/texture.h"
#include "methods/saliency/graph/pairs.h"

namespace smalti::salient {
namespace {

struct Reach {
  Values enclosed;  ///< Near 1 where a superpixel's region hardly touches the border.
  Values upright;   ///< The region's mean of `uprightness`.
};

/// Boundary connectivity (Zhu et al., 2014). A superpixel's region is what it reaches by a path
/// along which the look changes little.
Reach reach(const Regions& regions, const Graph& adjacent, const Plane<float>& looks,
            const std::vector<float>& steps, const Values& uprightness) {
  constexpr float kSigma = 7;
  // The usual step to the most similar neighbour is noise, and costs nothing.
  float noise = 0;
  for (int p = 0; p < regions.count; ++p) {
    noise +=
        *std::min_element(steps.data() + adjacent.first[p], steps.data() + adjacent.first[p + 1]);
  }
  noise /= static_cast<float>(regions.count);
  Graph graph = closed_by_border(adjacent, 1, regions.border, looks);
  for (float& length : graph.value) length = std::max(length - noise, 0.0F);
  const int sweeps = 4 + regions.count / 600;
  const Plane<float> sums = geodesic_sums(
      graph, kSigma, sweeps, as_rows({Values(1, regions.count), regions.border, uprightness}));
  const Values mass = row_values(sums, 0);
  const Values on_border = row_values(sums, 1);
  return {std::exp(-0.5F * on_border * on_border / mass), row_values(sums, 2) / mass};
}

Ranking make_ranking(const Regions& regions, const Graph& adjacent, const Plane<float>& looks,
                     const std::vector<float>& steps) {
  constexpr float kAlpha = 0.99F;
  const float usual =
      0.1F + std::reduce(steps.begin(), steps.end()) / static_cast<float>(steps.size());
  // Weights fall by e in half the usual step, but no further than e^-7, so nothing is cut off.
  Graph graph = closed_by_border(adjacent, 2, regions.border, looks);
  for (float& length : graph.value) length = std::min(length, 3.5F * usual);
  decay_all(graph.value, usual / 2);
  // Rings from the border inwards keep the matrix narrow.
  Values depth(regions.count);
  for (int p = 0; p < regions.count; ++p) {
    depth[p] = std::min({regions.x[p], 1 - regions.x[p], regions.y[p], 1 - regions.y[p]}) -
               regions.border[p];
  }
  return {graph, kAlpha, depth};
}

/// Two-stage ranking (Yang et al., 2013): what ranks low from all four sides seeds the object.
Values rank_from_sides(const Ranking& ranking, const Regions& regions) {
  Values far(1, regions.count);
  for (const Values& rank : ranking({regions.sides.begin(), regions.sides.end()})) {
    far *= 1.0F - unit_range(rank);
  }
  const Values seeds = above(far, 1.25F * total(far) / static_cast<float>(regions.count));
  return unit_range(ranking({seeds}).front());
}

/// From 0 to 1. `across` and `down` are the mean sizes of the gradient.
Values gather_evidence(const Regions& regions, const Graph& adjacent, const Histograms& histograms,
                       const Values& across, const Values& down) {
  const Plane<float> looks = as_rows({0.7F * regions.l, 1.3F * regions.a, 1.3F * regions.b,
                                      14.0F * std::log(5.0F + across + down)});
  const std::vector<float> steps = edge_lengths(adjacent, looks);
  const Reach reached =
      reach(regions, adjacent, looks, steps, (across + 2.0F) / (across + down + 4.0F));
  const Ranking ranking = make_ranking(regions, adjacent, looks, steps);

  const Values x = regions.x - 0.5F;
  const Values y = regions.y - 0.5F;
  const Values central = unit_range(mean_of_like(histograms, -std::sqrt(x * x + y * y)));
  const Values enclosed = unit_range(mean_of_like(histograms, reached.enclosed));
  // Divided by the ranks of 1, those of a cue are its means over like neighbours.
  const auto ranks = ranking({Values(1, regions.count), reached.enclosed, enclosed * central});
  const Values cues = unit_range(ranks[1] / ranks[0]) + unit_range(ranks[2] / ranks[0]) +
                      0.6F * rank_from_sides(ranking, regions) +
                      unit_range(std::sqrt(rarity(histograms)));
  // Ground, water and horizons have level edges; things that stand on them have upright ones.
  return unit_range(cues * central * std::exp(2.5F * reached.upright));
}

}  // namespace

Values default_control(const LabImage& lab, const Runs& runs, const Regions& regions,
                       const Graph& adjacent) {
  if (regions.count == 1) return Values(1);
  const Plane<std::int32_t> gradient = gradients(lab);
  const auto [across, down] = mean_halves(gradient, runs, regions.area);
  const Histograms histograms = count_bins(lab, gradient, runs, regions);
  const Values evidence = gather_evidence(
      regions, adjacent, histograms, across / float{kGradientScale}, down / float{kGradientScale});

  // A first decision, which each superpixel then weighs with those of the like ones near it.
  const MeanOfLikeNearby nearby(histograms, regions, 0.03F);
  const Values first = ramp(evidence, two_means(evidence, regions.area), 8);
  const Values second = unit_range(evidence + 3.0F * nearby(nearby(first)));
  const float guess = two_means(second, regions.area) + 0.04F;
  const Values object = ramp(second, cleanest_threshold(second, guess, histograms, regions), 2.5F);
  return without_specks(object, object * evidence * regions.area, adjacent);
}

}  // namespace smalti::salient
