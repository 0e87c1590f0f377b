#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "core/box.h"
#include "smalti/synthesis_scores.h"
#include "support/expect.h"

namespace smalti {
namespace {

using testing::DoubleNear;
using testing::Optional;
using Values = std::vector<double>;

struct Sample {
  Volume result;
  Volume truth;
  Mask mask;
};

// Reaches past both ends of the CT range.
Sample make_sample(const Extent& size) {
  const Grid grid{size, {}};
  Sample sample{Volume(grid), Volume(grid), Mask(grid)};
  std::mt19937 random(1);
  for_each_voxel({{}, size}, [&](int x, int y, int z) {
    const double smooth = 900 + 2200 * std::sin(0.3 * x + 0.2 * y + 0.1 * z);
    sample.truth(x, y, z) = static_cast<float>(smooth + static_cast<double>(random() % 200));
    sample.result(x, y, z) =
        static_cast<float>(0.9 * smooth + static_cast<double>(random() % 900) - 400);
    sample.mask(x, y, z) = (x + 2 * y + 3 * z) % 11 < 8 ? 255 : 0;
  });
  return sample;
}

double mean(const Values& v) {
  return std::accumulate(v.begin(), v.end(), 0.0) / static_cast<double>(v.size());
}

double covariance(const Values& a, const Values& b) {
  const double mean_a = mean(a);
  const double mean_b = mean(b);
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - mean_a) * (b[i] - mean_b);
  return sum / static_cast<double>(a.size() - 1);
}

double slow_ncc(const Values& a, const Values& b) {
  return covariance(a, b) / std::sqrt(covariance(a, a) * covariance(b, b));
}

Values inside(const Volume& volume, const Mask& mask) {
  Values values;
  for (std::size_t i = 0; i < mask.voxels.size(); ++i) {
    if (mask.voxels[i] != 0) values.push_back(volume.voxels[i]);
  }
  return values;
}

double slow_ssim(const Sample& s, const Extent& radius, double low, double high) {
  const double c1 = std::pow(0.01 * (high - low), 2);
  const double c2 = std::pow(0.03 * (high - low), 2);
  Values scores;
  const Box centres = Box{{}, s.mask.grid.size}.grown({-radius[0], -radius[1], -radius[2]});
  for_each_voxel(centres, [&](int cx, int cy, int cz) {
    if (s.mask(cx, cy, cz) == 0) return;
    Values a;
    Values b;
    for_each_voxel(Box{{cx, cy, cz}, {1, 1, 1}}.grown(radius), [&](int x, int y, int z) {
      const bool in = s.mask(x, y, z) != 0;
      a.push_back(in ? std::clamp<double>(s.result(x, y, z), low, high) - low : 0);
      b.push_back(in ? std::clamp<double>(s.truth(x, y, z), low, high) - low : 0);
    });
    scores.push_back((2 * mean(a) * mean(b) + c1) / (mean(a) * mean(a) + mean(b) * mean(b) + c1) *
                     (2 * covariance(a, b) + c2) / (covariance(a, a) + covariance(b, b) + c2));
  });
  return mean(scores);
}

void expect_slow_scores(const ImageScores& scores, const Sample& s, const Extent& radius,
                        double low, double high) {
  const Values a = inside(s.result, s.mask);
  const Values b = inside(s.truth, s.mask);
  Values absolute;
  Values squares;
  for (std::size_t i = 0; i < a.size(); ++i) {
    absolute.push_back(std::abs(a[i] - b[i]));
    squares.push_back(std::pow(std::clamp(a[i], low, high) - std::clamp(b[i], low, high), 2));
  }
  const Mask all(s.mask.grid, 1);
  EXPECT_EQ(scores.voxels, a.size());
  EXPECT_NEAR(scores.mae, mean(absolute), 1e-8);
  EXPECT_THAT(scores.ncc, Optional(DoubleNear(slow_ncc(a, b), 1e-11)));
  EXPECT_THAT(scores.whole_ncc,
              Optional(DoubleNear(slow_ncc(inside(s.result, all), inside(s.truth, all)), 1e-11)));
  EXPECT_THAT(scores.psnr,
              Optional(DoubleNear(20 * std::log10((high - low) / std::sqrt(mean(squares))), 1e-9)));
  EXPECT_THAT(scores.ssim, Optional(DoubleNear(slow_ssim(s, radius, low, high), 1e-10)));
}

TEST(ImageScores, AgreeWithSlowLoops) {
  const std::pair<Extent, Extent> sizes_and_radii[] = {{{13, 101, 53}, {3, 3, 3}},
                                                       {{7, 7, 7}, {3, 3, 3}},
                                                       {{20, 9, 1}, {3, 3, 0}},
                                                       {{4, 50, 6}, {1, 3, 2}}};
  for (const auto& [size, radius] : sizes_and_radii) {
    SCOPED_TRACE(testing::PrintToString(size));
    const Sample s = make_sample(size);
    expect_slow_scores(score_ct(s.result.view(), s.truth.view(), s.mask.view()), s, radius, -1024,
                       3000);
    const auto [low, high] = std::ranges::minmax(inside(s.truth, s.mask));
    expect_slow_scores(score_image(s.result.view(), s.truth.view(), s.mask.view()), s, radius, low,
                       high);
  }
}

TEST(ImageScores, CountEveryVoxelWithoutAMask) {
  Sample s = make_sample({9, 10, 11});
  s.mask = Mask(s.mask.grid, 1);
  expect_slow_scores(score_ct(s.result.view(), s.truth.view()), s, {3, 3, 3}, -1024, 3000);
}

TEST(ImageScores, DoNotDependOnTheThreads) {
  const Sample s = make_sample({60, 100, 70});
  const auto with = [&](int threads) {
    Context context;
    context.threads = threads;
    const ImageScores r = score_ct(s.result.view(), s.truth.view(), s.mask.view(), context);
    return std::tuple(r.ncc, r.whole_ncc, r.mae, r.psnr, r.ssim, r.bone_dice);
  };
  EXPECT_EQ(with(1), with(0));
}

VolumeView line(const std::vector<float>& values) {
  return {values.data(), {static_cast<int>(values.size()), 1, 1}};
}

TEST(ImageScores, BoneStartsAt300HuInsideTheMask) {
  const std::vector<float> result{300, 299, 1000, 0, 2000};
  const std::vector<float> truth{800, 300, 0, 0, 2000};
  const std::uint8_t mask[] = {1, 1, 1, 1, 0};
  EXPECT_EQ(score_ct(line(result), line(truth), MaskView{mask, {5, 1, 1}}).bone_dice, 0.5);
  EXPECT_EQ(score_image(line(result), line(truth)).bone_dice, std::nullopt);
}

TEST(ImageScores, AreAbsentWhereUndefined) {
  const Sample s = make_sample({30, 31, 32});
  const ImageScores same = score_ct(s.truth.view(), s.truth.view());
  EXPECT_EQ(same.psnr, std::nullopt);
  EXPECT_THAT(same.ssim, Optional(DoubleNear(1, 1e-12)));

  const Volume flat(s.truth.grid, 0.1F);
  EXPECT_EQ(score_image(flat.view(), s.truth.view()).ncc, std::nullopt);
  EXPECT_EQ(score_ct(flat.view(), flat.view()).bone_dice, std::nullopt);
  const ImageScores flat_truth = score_image(s.result.view(), flat.view());
  EXPECT_FALSE(flat_truth.ncc || flat_truth.psnr || flat_truth.ssim);

  Mask corner(s.truth.grid);
  corner(0, 0, 0) = 1;
  EXPECT_EQ(score_ct(s.result.view(), s.truth.view(), corner.view()).ssim, std::nullopt);
  EXPECT_EQ(score_ct(line({1}), line({2})).ssim, std::nullopt);
}

TEST(ImageScores, RefuseBadInput) {
  const std::uint8_t none[] = {0, 0};
  EXPECT_THAT([] { score_ct(line({1, 2}), line({1})); }, Refuses("result has 2 x 1 x 1"));
  EXPECT_THAT([] { score_ct(line({}), line({})); }, Refuses("no voxels"));
  EXPECT_THAT([] { score_ct(line({1, NAN}), line({1, 2})); }, Refuses("result has NaN"));
  const MaskView mask{none, {2, 1, 1}};
  EXPECT_THAT([&] { score_ct(line({1, 2}), line({1, 2}), mask); }, Refuses("mask is empty"));
  EXPECT_THAT([&] { score_ct(line({1}), line({1}), mask); }, Refuses("mask has 2 x 1 x 1"));
}

TEST(LabelScores, CoverTheLabelsOfEitherVolume) {
  const LabelScores scores =
      score_labels(line({0, 1, 1, 1, 7, 0, 2035}), line({0, 1, 0, 0, 0, -2, 2035}));
  EXPECT_EQ(scores.dice, (std::map<int, double>{{-2, 0}, {1, 0.5}, {7, 0}, {2035, 1}}));
  EXPECT_EQ(scores.mean_dice, 0.375);
  EXPECT_EQ(score_labels(line({0}), line({0})).mean_dice, std::nullopt);
  EXPECT_THAT([] { score_labels(line({1.5}), line({1})); }, Refuses("result", "1.5"));
  EXPECT_THAT([] { score_labels(line({1}), line({NAN})); }, Refuses("truth", "nan"));
}

TEST(LabelScores, AddUpOverALargeVolume) {
  const Grid grid{{100, 50, 40}, {}};
  Volume result(grid);
  Volume truth(grid);
  for_each_voxel({{}, {30, 50, 40}},
                 [&](int x, int y, int z) { result(x, y, z) = truth(x + 15, y, z) = 3; });
  EXPECT_EQ(score_labels(result.view(), truth.view()).dice, (std::map<int, double>{{3, 0.5}}));
}

}  // namespace
}  // namespace smalti
