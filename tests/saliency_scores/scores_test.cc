
#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "saliency_scores/reference.h"
#include "support/expect.h"
#include "support/targets.h"

namespace smalti {
namespace {

using Plane = Image<std::uint8_t>;
using testing::DoubleNear;
using testing::Pointwise;

Plane plane(int width, int height, const auto& level) {
  Plane image(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) image(x, y) = level(x, y);
  }
  return image;
}

Plane row_of(const std::vector<int>& levels) {
  return plane(static_cast<int>(levels.size()), 1, [&](int x, int) { return levels[x]; });
}

std::vector<double> figures(const SaliencyScores& s) {
  std::vector<double> all{s.mae,        s.dice,       s.s_measure,          s.weighted_f,
                          s.adaptive_f, s.adaptive_e, s.adaptive_precision, s.adaptive_recall};
  for (const ThresholdCurve& curve : {s.precision, s.recall, s.f_per_image, s.e_measure}) {
    all.insert(all.end(), curve.begin(), curve.end());
  }
  return all;
}

void expect_reference(ImageView<const std::uint8_t> map, ImageView<const std::uint8_t> truth) {
  const std::vector<double> expected = figures(reference_scores(map, truth));
  on_every_target([&] {
    EXPECT_THAT(figures(score_saliency(map, truth)), Pointwise(DoubleNear(1e-6), expected))
        << map.width << " x " << map.height;
  });
}

TEST(SaliencyScores, MatchTheDefinitionsOnRandomImages) {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 40; ++trial) {
    const int width = 1 + below(45);
    const int height = 1 + below(25);
    const int left = below(width);
    const int radius = below(12);
    const int specks = below(2) * below(30);
    const Plane truth = plane(width + 3, height, [&](int x, int y) {
      return std::hypot(x - left, y - height / 3) < radius || below(100) < specks ? 129 : 128;
    });
    const int floor = below(60);
    const int noise = 1 + below(120);
    const Plane map = plane(width, height, [&](int x, int y) {
      return floor + 70 * (truth(x, y) - 128) + below(noise);
    });
    expect_reference(map, truth.view().crop({0, 0, width, height}));
  }
}

TEST(SaliencyScores, MatchThemFarFromTheObject) {
  const auto ramp = [](int x, int y) { return 250 - (x + y) % 200; };
  const auto corner = [](int x, int y) { return x + y < 3 ? 255 : 0; };
  expect_reference(plane(400, 3, ramp), plane(400, 3, corner));
  expect_reference(plane(3, 400, ramp), plane(3, 400, corner));
}

TEST(SaliencyScores, MatchThemOnFlatMapsAndMasks) {
  for (const int side : {1, 2, 9}) {
    std::vector<Plane> planes;
    for (const int level : {0, 100, 255}) {
      planes.push_back(plane(side, side, [&](int, int) { return level; }));
    }
    planes.push_back(plane(side, side, [&](int x, int) { return x == side - 1 ? 255 : 0; }));
    for (const Plane& map : planes) {
      for (const Plane& truth : planes) expect_reference(map, truth);
    }
  }
}

TEST(SaliencyScores, KeepTheTwoMeansOfFApart) {
  const Plane truth = row_of({255, 255, 0, 0, 0});
  SaliencyScores scores;
  scores.add(score_saliency(row_of({255, 0, 0, 0, 0}), truth));
  scores.add(score_saliency(row_of({255, 255, 255, 255, 0}), truth));
  EXPECT_EQ(scores.images, 2);
  EXPECT_DOUBLE_EQ(scores.precision[1], 0.75);
  EXPECT_DOUBLE_EQ(scores.recall[1], 0.75);
  EXPECT_DOUBLE_EQ(scores.f_thesis()[1], 0.75);
  EXPECT_DOUBLE_EQ(scores.f_per_image[1], (0.65 / 0.8 + 0.65 / 1.15) / 2);
  EXPECT_NEAR(curve_mean(scores.f_thesis()), (255 * 0.75 + 0.52 / 1.12) / 256, 1e-12);
  EXPECT_DOUBLE_EQ(scores.mae, 0.3);

  SaliencyScores more = score_saliency(truth, truth);
  more.add(scores);
  more.add({});
  EXPECT_DOUBLE_EQ(more.mae, 0.2);
}

TEST(SaliencyScores, ResizeTheMapToTheTruth) {
  const Plane truth = row_of({0, 0, 255, 255});
  EXPECT_EQ(figures(score_saliency(row_of({0, 200}), truth)),
            figures(score_saliency(row_of({0, 50, 150, 200}), truth)));
}

TEST(SaliencyScores, RefuseEmptyAndColourImages) {
  EXPECT_THAT([] { score_saliency(Plane(), row_of({0})); }, Refuses("map has no pixels"));
  EXPECT_THAT([] { score_saliency(row_of({0}), Plane(1, 1, 3)); }, Refuses("mask has 3 channels"));
}

}  // namespace
}  // namespace smalti
