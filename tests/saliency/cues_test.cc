// The kernels of the default's control map, against their definitions in double.
#include <gtest/gtest.h>

#include <map>

#include "methods/saliency/cues/geodesic.h"
#include "methods/saliency/cues/likeness.h"
#include "methods/saliency/cues/ranking.h"
#include "methods/saliency/cues/texture.h"
#include "saliency/pictures.h"
#include "support/targets.h"

namespace smalti::salient {
namespace {

/// A ring with chords, whose values are symmetric and between 0 and 1.
Graph random_graph(int count) {
  std::mt19937 random(count);
  Connection ring{count};
  for (int p = 0; p < count; ++p) {
    ring.contacts.push_back({p, (p + 1) % count});
    ring.contacts.push_back(
        {p, static_cast<int>((p + random() % (p % 50 == 0 ? count : 12)) % count)});
  }
  Graph graph = adjacency(ring);
  graph.value = edge_lengths(graph, as_rows({random_values(count, 3)}));
  return graph;
}

TEST(Geodesic, SumsOverTheShortestPaths) {
  for (const int count : {2, 37, 130, 470}) {
    const Graph graph = random_graph(count);
    const Values values = random_values(count, 4);
    // Dijkstra's algorithm from some of the vertices, on lengths rounded as the kernel says.
    std::map<int, double> expected;
    for (int source = count - 1; source >= 0; source -= 1 + count / 20) {
      std::vector<bool> done(count);
      for (std::multimap<double, int> queue{{0, source}}; !queue.empty();
           queue.erase(queue.begin())) {
        const auto [distance, p] = *queue.begin();
        if (done[p] || distance >= 255.0 / 128) continue;
        done[p] = true;
        expected[source] += values[p] * std::exp(-distance * distance / (2 * 0.5 * 0.5));
        for (int edge = graph.first[p]; edge < graph.first[p + 1]; ++edge) {
          queue.emplace(distance + std::round(graph.value[edge] * 128) / 128, graph.target[edge]);
        }
      }
    }
    on_every_target([&] {
      const Plane<float> sums =
          geodesic_sums(graph, 0.5, count, as_rows({Values(count), values, -values}));
      for (const auto& [p, sum] : expected) {
        ASSERT_EQ(sums.row(0)[p], 0);
        ASSERT_EQ(sums.row(2)[p], -sums.row(1)[p]);
        ASSERT_NEAR(sums.row(1)[p], sum, 1e-3 * sum);
      }
    });
  }
}

TEST(Ranking, SolvesItsSystemInAnyOrder) {
  for (const int count : {2, 3, 16, 17, 90, 203}) {
    const Graph graph = random_graph(count);
    const Matrix weights = dense(graph);
    const std::vector<Values> ys{random_values(count, 5), random_values(count, 7)};
    for (const Values& depth : {Values(count), random_values(count, 6)}) {
      on_every_target([&] {
        const std::vector<Values> xs = Ranking(graph, 0.99F, depth)(ys);
        for (std::size_t i = 0; i < ys.size(); ++i) {
          const Values& x = xs.at(i);
          for (int p = 0; p < count; ++p) {
            double product = 0;
            for (int q = 0; q < count; ++q) product += weights[p][q] * (x[p] - 0.99 * x[q]);
            ASSERT_NEAR(product, ys[i][p], 1e-3);
          }
        }
      });
    }
  }
}

TEST(Gradients, AreSobelsWithTheEdgesRepeated) {
  for (const auto& size : {std::array{1, 1}, {2, 5}, {16, 3}, {35, 9}}) {
    const LabImage lab = to_lab(OpaquePicture(noise(size[0], size[1])));
    const auto light = [&](int x, int y) {
      return lab.at(std::clamp(x, 0, size[0] - 1), std::clamp(y, 0, size[1] - 1))[0];
    };
    on_every_target([&] {
      const Plane<std::int32_t> gradient = gradients(lab);
      for (int y = 0; y < size[1]; ++y) {
        for (int x = 0; x < size[0]; ++x) {
          int across = 0;
          int down = 0;
          for (const int i : {-1, 0, 0, 1}) {
            across += light(x + 1, y + i) - light(x - 1, y + i);
            down += light(x + i, y + 1) - light(x + i, y - 1);
          }
          ASSERT_EQ(gradient.row(y)[x], std::abs(across) / 2 + std::abs(down) / 2 * 65536);
        }
      }
    });
  }
}

TEST(Likeness, WeighsByTheChanceOfSharingABin) {
  const LabImage lab = to_lab(OpaquePicture(scene(120, 90, {60, 40, 22})));
  const SeedGrid grid(120, 90, 90);
  std::vector<Centre> centres = seed_centres(grid);
  const Segmentation segmentation = segment(lab, grid, {15, 3}, centres, {});
  const Regions regions = describe(lab, segmentation);
  const int count = regions.count;
  const Histograms histograms = count_bins(lab, gradients(lab), segmentation.runs, regions);
  Matrix counts(count, std::vector<double>(histograms.bins()));
  std::vector<double> totals(histograms.bins(), 1);
  std::vector<double> sampled(count);
  for (int y = 0; y < 90; y += 2) {
    for (int x = 0; x < 120; ++x) ++sampled[segmentation.labels(x, y)];
  }
  for (int p = 0; p < count; ++p) {
    double pixels = 0;
    for (int i = histograms.counts.first[p]; i < histograms.counts.first[p + 1]; ++i) {
      totals[histograms.counts.target[i]] += histograms.counts.value[i];
      pixels += counts[p][histograms.counts.target[i]] = histograms.counts.value[i];
    }
    ASSERT_EQ(pixels, sampled[p]);
  }
  const Values values = random_values(count, 8);
  const Values red = Values(regions.a - 20.0F).apply([](float a) { return a > 0 ? 1.0F : 0.0F; });
  on_every_target([&] {
    const MeanOfLikeNearby nearby(histograms, regions, 0.02F);
    EXPECT_LT(Values(std::abs(mean_of_like(histograms, red) - red)).max(),
              1e-4);  // The disc shares no bin.
    const Values means[] = {mean_of_like(histograms, values), nearby(values)};
    for (int i = 0; i < 2 * count; ++i) {
      const int p = i / 2;
      double sum = 0;
      double weights = 0;
      for (int q = 0; q < count; ++q) {
        double weight = 0;
        for (int bin = 0; bin < histograms.bins(); ++bin)
          weight += counts[p][bin] / sampled[p] * counts[q][bin] / totals[bin];
        if (i % 2 == 1)
          weight *= std::exp(
              -std::pow(std::hypot(regions.x[p] - regions.x[q], regions.y[p] - regions.y[q]), 2) /
              0.02);
        if (p == q) weight = kSelfLikeness;
        sum += weight * values[q];
        weights += weight;
      }
      ASSERT_NEAR(means[i % 2][p], sum / weights, i % 2 == 0 ? 1e-4 : 3e-3);
    }
  });
}

}  // namespace
}  // namespace smalti::salient
