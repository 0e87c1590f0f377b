// Coded depth: what is gained, and where the strength comes from.
#include <gtest/gtest.h>

#include "depth/reference.h"
#include "depth/scenes.h"
#include "methods/depth/enlarge.h"

namespace smalti {
namespace {

using std::uint8_t;

class CodedDepth : public testing::Test {
 protected:
  Picture truth = draw<uint8_t>(208, 144, disc_levels);
  Picture guide = paint(208, 144, in_disc);
};

TEST_F(CodedDepth, EveryMethodUndoesDamage) {
  for (const double qp : {30, 40, 50}) {
    const Picture coded = reference::transform_coded(truth, qp);
    const auto share = [&](const DepthOptions& options) {
      return rms_difference(filtered(coded, guide, options), truth) / rms_difference(coded, truth);
    };
    EXPECT_LT(share({.qp = qp}), 0.7) << qp;
    EXPECT_LT(share({.quality = DepthQuality::kHigh, .qp = qp}), 0.7) << qp;
    EXPECT_LT(share({.preset = Preset::kPaper, .qp = qp}), 0.9) << qp;
    // Blocks that are quite flat could as well be a small map, enlarged.
    EXPECT_LE(share({}), qp < 50 ? 0.75 : 1) << qp;
  }
}

TEST_F(CodedDepth, LeavesCleanMapsAlone) {
  Gaussian gaussian;
  const Picture small = picked(truth, 4, 2);
  const Picture maps[] = {
      converted<uint8_t>(truth),
      bilinear(small, 4, 2, 208, 144),
      draw<uint8_t>(208, 144, [&](int x, int y) { return small(x / 4, y / 4); }),
      draw<uint8_t>(208, 144, [](int x, int y) { return (x / 8 + y / 8) % 2 * 100; }),
      draw<uint8_t>(208, 144, [](int x, int y) { return x + y / 4; }),
      draw<uint8_t>(208, 144, [&](int x, int y) { return truth(x, y) + 2 * gaussian(); }),
      random_picture(208, 144, 1, 255, 1),
  };
  for (const Picture& map : maps) {
    EXPECT_TRUE(same_bits(filtered(map, guide), map)) << &map - maps;
    EXPECT_TRUE(same_bits(filtered(map, guide, {.preset = Preset::kPaper}), map)) << &map - maps;
  }
}

TEST_F(CodedDepth, TheOptionComesBeforeTheStreamAndTheStreamBeforeTheEstimate) {
  const Picture coded = reference::transform_coded(truth, 40);
  const DepthSummary told = summary_of<uint8_t>({coded, guide, 35}, {.qp = 20});
  EXPECT_EQ(told.source, DepthStrengthSource::kOption);
  EXPECT_EQ(told.qp, 20);
  const DepthSummary streamed = summary_of<uint8_t>({coded, guide, 32});
  EXPECT_EQ(streamed.source, DepthStrengthSource::kStream);
  EXPECT_EQ(streamed.qp, 32);
  const DepthSummary blind = summary_of<uint8_t>({coded, guide});
  EXPECT_EQ(blind.source, DepthStrengthSource::kEstimate);
  EXPECT_NEAR(blind.qp.value_or(0), 40, 7);
}

TEST_F(CodedDepth, AStreamsQpIsNotBelievedOfACleanFrame) {
  Picture out(208, 144);
  filter_depth<uint8_t>({truth, guide, 45}, out.view());
  EXPECT_LT(rms_difference(out, truth), 0.3);
}

TEST_F(CodedDepth, StrengthScalesTheDamageExpected) {
  const Picture coded = reference::transform_coded(truth, 40);
  EXPECT_TRUE(same_bits(filtered(coded, guide, {.qp = 40, .strength = 0}), coded));
  EXPECT_TRUE(same_bits(filtered(coded, guide, {.qp = 31, .strength = 2}),
                        filtered(coded, guide, {.qp = 40})));
}

TEST_F(CodedDepth, DeeperSamplesGiveTheSameResultMoreFinely) {
  const Picture coded = reference::transform_coded(truth, 40);
  for (const Preset preset : {Preset::kDefault, Preset::kPaper}) {
    const Picture plain = filtered(coded, guide, {.preset = preset, .qp = 40});
    Image<std::uint16_t> deep = converted<std::uint16_t>(coded, 4);
    filter_depth<std::uint16_t>({deep, guide, std::nullopt, 10}, deep.view(),
                                {.preset = preset, .qp = 40});
    EXPECT_LT(rms_difference(converted<float>(deep, 0.25), plain), 0.35);
    const auto floats =
        filtered(converted<float>(coded), guide, {.preset = preset, .qp = 40, .bits = 8});
    EXPECT_LT(rms_difference(floats, plain), 0.35);
  }
}

TEST_F(CodedDepth, ZeroIsAValue) {
  const auto dip =
      draw<std::uint16_t>(208, 144, [](int x, int y) { return x == 50 && y == 50 ? 0 : 12; });
  EXPECT_GT(filtered(dip, guide, {.qp = 40, .bits = 10})(50, 50), 6);
  EXPECT_EQ(filtered(dip, guide)(50, 50), 0);
  EXPECT_GT(filtered(converted<uint8_t>(dip, 0.25), guide, {.qp = 40})(50, 50), 1);
}

TEST_F(CodedDepth, ValuesAreNeverRescaled) {
  for (const int value : {0, 16, 235, 255}) {
    const auto flat = draw<uint8_t>(208, 144, [&](int, int) { return value; });
    EXPECT_TRUE(same_bits(filtered(flat, guide, {.qp = 50}), flat));
    EXPECT_TRUE(same_bits(filtered(flat, guide, {.preset = Preset::kPaper, .qp = 50}), flat));
    EXPECT_TRUE(same_bits(filtered(picked(flat, 4, 0), guide), flat));
  }
}

TEST_F(CodedDepth, AnEdgeGetsNoFlyingPixels) {
  const Picture plain = paint(208, 144, [](int, int) { return false; });
  for (const auto& [far, near] : {std::pair(60, 180), std::pair(0, 255)}) {
    const auto step = draw<uint8_t>(
        208, 144, [&, far = far, near = near](int x, int y) { return in_disc(x, y) ? near : far; });
    for (const double qp : {10, 20, 30, 40, 50}) {
      const double limit = (qp < 50 ? 0.05 : 0.15) * (near - far);
      for (const DepthOptions& options : {DepthOptions{.qp = qp},
                                          {.quality = DepthQuality::kHigh, .qp = qp},
                                          {.preset = Preset::kPaper, .qp = qp}}) {
        EXPECT_LE(largest_difference(filtered(step, guide, options), step), limit) << qp;
      }
      EXPECT_LE(largest_difference(filtered(step, plain, {.qp = qp}), step), 2 * limit) << qp;
    }
  }
}

TEST_F(CodedDepth, EnlargingBeatsBilinearWhereverTheSamplesWerePicked) {
  for (const int factor : {2, 3, 4, 8}) {
    for (const int first : {0, factor / 2}) {
      const Picture small = picked(truth, factor, first);
      EXPECT_LT(rms_difference(filtered(small, guide), truth),
                0.3 * rms_difference(bilinear(small, factor, first, 208, 144), truth))
          << factor << " from " << first;
    }
  }
}

TEST_F(CodedDepth, EnlargingKeepsThePatternOfASlopeOutOfItsDepth) {
  const Picture chequers = paint(208, 144, [](int x, int y) { return (x / 19 + y / 13) % 2 == 0; });
  const auto floor = draw<std::uint8_t>(208, 144, [](int x, int y) { return 0.3 * x + 1.2 * y; });
  for (const int factor : {4, 8}) {
    const Picture small = picked(floor, factor, factor / 2);
    const Picture plane = bilinear(small, factor, factor / 2, 208, 144);
    EXPECT_LE(largest_difference(filtered(small, chequers, {.qp = 0}), plane), 2) << factor;
  }
}

TEST_F(CodedDepth, ALowDiagonalStepIsNoSlope) {
  const Context context;
  depth::Workers workers(context);
  for (const int step : {3, 4, 6, 9}) {
    // Means of blocks, as the step's edge cuts their corners.
    const auto small = draw<float>(52, 36, [&](int x, int y) {
      return 100 + step * std::clamp(0.5 + 0.375 * (x + y - 44), 0.0, 1.0);
    });
    auto out = draw<float>(208, 144, [](int, int) { return 0; });
    depth::flatten_slopes({small, {}, guide, depth::centred_grid(52, 36, guide)}, 1,
                          depth::Target{out.view()}, workers);
    EXPECT_EQ(std::ranges::max(out.samples()), 0) << step;
  }
}

}  // namespace
}  // namespace smalti
