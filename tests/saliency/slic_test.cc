#include "methods/saliency/slic/slic.h"

#include <gtest/gtest.h>

#include <set>

#include "methods/saliency/regions.h"
#include "saliency/pictures.h"
#include "smalti/superpixels.h"
#include "support/expect.h"
#include "support/targets.h"

namespace smalti::salient {
namespace {

/// SLIC as direct loops over the pixels and all centres.
std::vector<std::int32_t> slow_clusters(const LabImage& lab, const SeedGrid& grid,
                                        Clustering settings) {
  std::vector<Centre> centres = seed_centres(grid);
  for (auto& [colour, x, y] : centres) colour = lab.at(static_cast<int>(x), static_cast<int>(y));
  const auto weight = static_cast<float>(std::pow(settings.compactness * kLabScale, 2) /
                                         (grid.step_x * grid.step_y));
  const auto term = [&](float step) { return std::lrint(step * step * weight); };
  std::vector<std::int32_t> labels(static_cast<std::size_t>(lab.width()) * lab.height());
  for (int left = settings.iterations - 1; left >= 0; --left) {
    const int step = left == 0 ? 1 : std::max(1, static_cast<int>(grid.step_y / 6));
    Matrix sums(centres.size(), std::vector<double>(6));
    for (int y = left % step; y < lab.height(); y += step) {
      for (int x = 0; x < lab.width(); ++x) {
        const FixedLab colour = lab.at(x, y);
        int best = -1;
        std::int64_t least = INT64_MAX;
        for (int k = 0; k < std::ssize(centres); ++k) {
          const Centre& centre = centres[k];
          if (std::abs(x - std::rint(centre.x)) > std::ceil(grid.step_x) ||
              std::abs(y - std::rint(centre.y)) > std::ceil(grid.step_y)) {
            continue;
          }
          std::int64_t distance = term(x - centre.x) + term(y - centre.y);
          for (int c = 0; c < 3; ++c)
            distance += (colour[c] - centre.colour[c]) * (colour[c] - centre.colour[c]);
          if (distance < least) best = k;
          least = std::min(least, distance);
        }
        labels[y * lab.width() + x] = best;
        const int sample[] = {colour[0], colour[1], colour[2], x, y, 1};
        for (int i = 0; i < 6 && best >= 0; ++i) sums[best][i] += sample[i];
      }
    }
    for (std::size_t k = 0; k < centres.size(); ++k) {
      const auto mean = [&](int i) { return sums[k][i] / sums[k][5]; };
      if (sums[k][5] == 0) continue;
      for (int c = 0; c < 3; ++c) centres[k].colour[c] = static_cast<int>(std::rint(mean(c)));
      centres[k].x = static_cast<float>(mean(3));
      centres[k].y = static_cast<float>(mean(4));
    }
  }
  return labels;
}

TEST(Slic, ClustersAreExactlyThoseOfDirectLoops) {
  for (const auto [width, height, count] :
       {std::array{275, 75, 40}, {37, 41, 60}, {1, 90, 7}, {9, 7, 500}, {50, 140, 2}}) {
    const LabImage lab = to_lab(OpaquePicture(noise(width, height)));
    const SeedGrid grid(width, height, count);
    const auto expected = slow_clusters(lab, grid, {20, 4});
    on_every_target([&] {
      std::vector<Centre> centres = seed_centres(grid);
      EXPECT_EQ(samples(cluster(lab, grid, {20, 4}, centres, {})), expected);
    });
  }
}

/// The sizes of the 4-connected pieces, in the order of their first pixels, each of which must have
/// the label of its place in that order.
std::vector<int> flood(Image<std::int32_t>& labels) {
  std::vector<int> sizes;
  for (int i = 0; i < std::ssize(labels.samples()); ++i) {
    const int label = labels.samples()[i];
    if (label < 0) continue;
    EXPECT_EQ(label, std::ssize(sizes));
    sizes.push_back(0);
    for (std::vector<std::array<int, 2>> stack{{i % labels.width(), i / labels.width()}};
         !stack.empty();) {
      const auto [x, y] = stack.back();
      stack.pop_back();
      if (x < 0 || y < 0 || x >= labels.width() || y >= labels.height() || labels(x, y) != label)
        continue;
      labels(x, y) = -1;
      ++sizes.back();
      stack.insert(stack.end(), {{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}});
    }
  }
  return sizes;
}

TEST(Superpixels, AreConnectedAndNotTinyOnAnyPicture) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 45; ++trial) {
    const auto pick = [&](int most) { return 1 + static_cast<int>(random() % most); };
    const int width = pick(trial % 5 == 0 ? 3 : 120);
    const int height = pick(90);
    const SuperpixelOptions options{pick(200), 0.1 * pick(300), pick(6)};
    const Picture picture =
        trial % 3 == 0 ? noise(width, height, pick(4), trial)
        : trial % 3 == 1
            ? scene(width, height, {20, 20, 15}, trial)
            : draw(width, height, 1, [](int x, int y, int) { return (x + y) % 2 * 255; });
    on_every_target([&] {
      Superpixels result = superpixels(picture, options);
      const std::vector<int> sizes = flood(result.labels);
      const SeedGrid grid(width, height, options.count);
      ASSERT_EQ(std::ssize(sizes), result.count);
      ASSERT_GE(std::ranges::min(sizes), grid.step_x * grid.step_y / 4 - 1e-3);
    });
  }
}

TEST(Superpixels, FollowEdgesAndComeNearTheCountOnAnyThreads) {
  const Disc disc{150, 110, 70};
  const Picture picture = scene(333, 251, disc);
  const Superpixels result = superpixels(picture, {.count = 200}, {.threads = 1});
  EXPECT_NEAR(result.count, 200, 20);
  std::vector<std::set<bool>> sides(result.count);
  for (int y = 0; y < 251; ++y) {
    for (int x = 0; x < 333; ++x) sides[result.labels(x, y)].insert(disc.holds(x, y));
  }
  EXPECT_THAT(sides, testing::Each(testing::SizeIs(1)));
  EXPECT_EQ(samples(superpixels(picture, {.count = 200}).labels), samples(result.labels));
  EXPECT_NEAR(superpixels(draw(1, 4000, 1, [](int, int, int) { return 9; })).count, 300, 1);
}

TEST(Superpixels, RefuseBadInput) {
  const Picture picture = noise(8, 8);
  EXPECT_THAT([&] { superpixels(picture, {.count = 0}); }, Refuses("count", "'0'"));
  EXPECT_THAT([&] { superpixels({}); }, Refuses("no pixels"));
  EXPECT_THAT([&] { superpixels(noise(8, 8, 5)); }, Refuses("5 channels"));
}

TEST(Regions, AreTheMeansAndNeighboursOfTheLabels) {
  const LabImage lab = to_lab(OpaquePicture(scene(131, 77, {60, 40, 22})));
  on_every_target([&] {
    const SeedGrid grid(131, 77, 25);
    std::vector<Centre> centres = seed_centres(grid);
    const Segmentation segmentation = segment(lab, grid, {5, 3}, centres, {});
    const Image<std::int32_t>& labels = segmentation.labels;
    const Regions regions = describe(lab, segmentation);
    Matrix sums(regions.count, std::vector<double>(10));
    std::vector<std::set<int>> touching(regions.count);
    for (int y = 0; y < 77; ++y) {
      for (int x = 0; x < 131; ++x) {
        const int p = labels(x, y);
        const FixedLab colour = lab.at(x, y);
        const double sample[] = {1,
                                 colour[0] / 8.0,
                                 colour[1] / 8.0 - 128,
                                 colour[2] / 8.0 - 128,
                                 (x + 0.5) / 131,
                                 (y + 0.5) / 77,
                                 1.0 * (y == 0),
                                 1.0 * (y == 76),
                                 1.0 * (x == 0),
                                 1.0 * (x == 130)};
        for (int i = 0; i < 10; ++i) sums[p][i] += sample[i];
        for (const int q : {labels(std::max(x - 1, 0), y), labels(x, std::max(y - 1, 0))}) {
          if (q == p) continue;
          touching[p].insert(q);
          touching[q].insert(p);
        }
      }
    }
    const Graph adjacent = adjacency(segmentation.connection);
    for (int p = 0; p < regions.count; ++p) {
      ASSERT_EQ(regions.area[p], sums[p][0]);
      int i = 1;
      for (const Values* mean : {&regions.l, &regions.a, &regions.b, &regions.x, &regions.y}) {
        ASSERT_NEAR((*mean)[p], sums[p][i++] / sums[p][0], 1e-4);
      }
      for (const Values& side : regions.sides) ASSERT_EQ(side[p], sums[p][i++] > 0);
      ASSERT_THAT(touching[p], testing::ElementsAreArray(adjacent.neighbours(p)));
    }
  });
}

}  // namespace
}  // namespace smalti::salient
