// Sensor depth: noise, holes and edges.
#include <gtest/gtest.h>

#include <limits>

#include "depth/scenes.h"

namespace smalti {
namespace {

constexpr int kWidth = 212;
constexpr int kHeight = 140;

/// Metres, with the noise of a structured-light sensor.
Image<float> sensed(const Image<float>& truth) {
  Gaussian gaussian;
  return draw<float>(truth.width(), truth.height(), [&](int x, int y) {
    return truth(x, y) * (1 + 0.002 * truth(x, y) * gaussian());
  });
}

class SensorDepth : public testing::Test {
 protected:
  Image<float> truth = draw<float>(
      kWidth, kHeight, [](int x, int y) { return in_disc(x, y) ? 1 + 0.0005 * y : 3 + 0.002 * x; });
  Image<float> noisy = sensed(truth);
  Picture guide = paint(kWidth, kHeight, in_disc);
  Picture plain = paint(kWidth, kHeight, [](int, int) { return false; });
};

int flying(const Image<float>& depth) {
  return static_cast<int>(
      std::ranges::count_if(depth.samples(), [](float z) { return z > 1.15F && z < 2.85F; }));
}

TEST_F(SensorDepth, StrengthFollowsTheNoiseAtEachDistance) {
  // The near half has a step that is smaller than the far half's noise.
  const auto scene = draw<float>(kWidth, kHeight, [](int x, int y) {
    return x >= 106 ? 4 : y < 70 ? 1 : 1.025;
  });
  const Image<float> input = sensed(scene);
  const Image<float> out = filtered(input, plain);
  for (const Rectangle part :
       {Rectangle{0, 0, 106, kHeight}, Rectangle{106, 0, 106, kHeight}, Rectangle{0, 68, 106, 4}}) {
    EXPECT_LT(rms_difference(out, scene, part), 0.5 * rms_difference(input, scene, part));
  }
  EXPECT_NEAR(
      summary_of<float>({sensed(draw<float>(kWidth, kHeight, [](int, int) { return 2; })), plain})
          .noise.value_or(0),
      0.008, 0.0006);
}

TEST_F(SensorDepth, TheUnitDoesNotMatter) {
  const Image<float> metres = filtered(noisy, guide, {.depth_scale = 1});
  EXPECT_LT(largest_difference(
                converted<float>(filtered(converted<float>(noisy, 1e-4), guide), 1e4), metres),
            1e-3);
  const auto fifths = filtered(converted<std::uint16_t>(noisy, 5000), guide, {.depth_scale = 5000});
  EXPECT_LT(rms_difference(converted<float>(fifths, 1 / 5000.0), metres), 2e-4);
}

TEST_F(SensorDepth, TheScaleTellsRoughnessFromNoise) {
  Gaussian gaussian;
  const auto gravel = draw<float>(kWidth, kHeight, [&](int, int) { return 500 + 10 * gaussian(); });
  EXPECT_NEAR(summary_of<float>({gravel, plain}).noise.value_or(0), 10, 1);
  EXPECT_NEAR(summary_of<float>({gravel, plain}, {.depth_scale = 1000}).noise.value_or(0), 3.5,
              0.2);
}

TEST_F(SensorDepth, LeavesCleanSurfacesAlone) {
  const auto bowl = draw<float>(
      kWidth, kHeight, [](int x, int y) { return in_disc(x, y) ? 1 : 2 + 1e-4 * (x * x + y * y); });
  EXPECT_LT(largest_difference(filtered(bowl, guide), bowl), 1e-4);
  EXPECT_TRUE(same_bits(filtered(noisy, guide, {.strength = 0}), noisy));
}

TEST_F(SensorDepth, InvalidPixelsHaveNoWeightAndStayAsTheyAre) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const float marks[] = {0, -1, std::nanf(""), kInfinity, -kInfinity};
  Image<float> zeros = converted<float>(noisy);
  std::int64_t holes = 0;
  for (std::size_t i = 0; i < zeros.samples().size(); i += 1 + i % 11, ++holes) {
    noisy.samples()[i] = marks[holes % 5];
    zeros.samples()[i] = 0;
  }
  EXPECT_EQ(summary_of<float>({noisy, guide}).invalid, holes);
  for (const Preset preset : {Preset::kDefault, Preset::kPaper}) {
    const Image<float> out = filtered(noisy, guide, {.preset = preset});
    Image<float> expected = filtered(zeros, guide, {.preset = preset});
    for (std::size_t i = 0; i < zeros.samples().size(); ++i) {
      if (zeros.samples()[i] == 0) {
        ASSERT_EQ(expected.samples()[i], 0);
        expected.samples()[i] = noisy.samples()[i];
      } else {
        ASSERT_NEAR(out.samples()[i], truth.samples()[i], 0.03 * truth.samples()[i]);
      }
    }
    EXPECT_TRUE(same_bits(out, expected));
  }
}

TEST_F(SensorDepth, ExactlyTheSameHolesRemain) {
  const auto holed = converted<std::uint16_t>(random_picture(53, 35, 1, 3, 1));
  const Picture colours = random_picture(53, 35, 3, 255, 2);
  const auto out = filtered(holed, colours, {.strength = 16});
  for (std::size_t i = 0; i < out.samples().size(); ++i)
    ASSERT_EQ(out.samples()[i] == 0, holed.samples()[i] == 0);
  const auto blocks =
      draw<std::uint16_t>(53, 35, [](int x, int y) { return x % 5 == y % 3 ? 0 : 900; });
  const auto large =
      draw<std::uint16_t>(kWidth, kHeight, [&](int x, int y) { return blocks(x / 4, y / 4); });
  EXPECT_TRUE(same_bits(filtered(blocks, guide), large));
}

TEST_F(SensorDepth, AnEdgeGetsNoFlyingPixels) {
  for (const Picture* colours : {&guide, &plain}) {
    for (const DepthOptions& options :
         {DepthOptions{}, {.strength = 4}, {.preset = Preset::kPaper}}) {
      EXPECT_EQ(flying(filtered(noisy, *colours, options)), 0);
      EXPECT_EQ(flying(filtered(picked(noisy, 4, 2), *colours, options)), 0);
    }
  }
  EXPECT_LT(rms_difference(filtered(picked(noisy, 4, 2), guide), truth), 0.05);
}

TEST_F(SensorDepth, FlyingPixelsLandButThinThingsStay) {
  std::mt19937 random(1);
  const auto edge = [&](int x, double between) { return x < 100 ? 1 : x > 100 ? 3 : between; };
  const auto mixed = draw<float>(kWidth, kHeight, [&](int x, int y) {
    return edge(x, y > 2 && y < kHeight - 3 ? 1.2 + random() % 17 * 0.1 : 1);
  });
  Picture halves = paint(kWidth, kHeight, [](int x, int) { return x <= 100; });
  EXPECT_EQ(flying(filtered(sensed(mixed), halves)), 0);
  const auto wire = draw<float>(kWidth, kHeight, [&](int x, int) { return edge(x, 2); });
  for (int y = 0; y < kHeight; ++y) halves(100, y, 1) = 250;
  EXPECT_LT(largest_difference(filtered(sensed(wire), halves), wire), 0.06);
}

TEST_F(SensorDepth, FlyingPixelsLandAtTheBorderToo) {
  for (const int edge : {1, 2, 100, kHeight - 3, kHeight - 2}) {
    for (const bool upright : {true, false}) {
      const auto mixed = draw<float>(kWidth, kHeight, [&](int x, int y) {
        const int past = upright ? kWidth - 1 - x - edge : y - edge;
        return past < 0 ? 1 : past > 0 ? 3 : 2;
      });
      EXPECT_EQ(flying(filtered(mixed, plain)), 0) << edge << " " << upright;
    }
  }
}

TEST_F(SensorDepth, FillKeepsToSurfaces) {
  // A shadow beside each disc, and a hole in a steep floor.
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      if (!in_disc(x, y) && in_disc(x + 5, y)) noisy(x, y) = std::nanf("");
    }
  }
  EXPECT_LT(largest_difference(filtered(noisy, guide, {.fill = true}), truth), 0.08);
  EXPECT_LT(largest_difference(filtered(noisy, plain, {.fill = true}), truth), 0.08);
  const auto floor = draw<float>(kWidth, kHeight, [](int x, int y) { return 1 + 0.01 * (x + y); });
  const auto holed = draw<float>(kWidth, kHeight, [&](int x, int y) {
    return std::hypot(x - 90, y - 70) < 30 ? 0 : floor(x, y);
  });
  EXPECT_LT(largest_difference(filtered(holed, plain, {.fill = true}), floor), 1e-3);
}

TEST_F(SensorDepth, FillDoesNotSpreadAFarSurface) {
  const auto flat = draw<std::uint8_t>(kWidth, kHeight, [](int, int) { return 99; });
  const auto scene = draw<float>(kWidth, kHeight, [](int, int y) { return y <= 20 ? 6 : 1; });
  const auto band =
      draw<float>(kWidth, kHeight, [&](int x, int y) { return x < 40 ? 0 : scene(x, y); });
  const auto scattered = draw<float>(
      kWidth, kHeight, [&](int x, int y) { return x % 4 == 0 && y % 7 == 3 ? scene(x, y) : 0; });
  EXPECT_LT(largest_difference(filtered(band, flat, {.fill = true}), scene), 1e-3);
  EXPECT_LT(largest_difference(filtered(scattered, flat, {.fill = true}), scene), 1e-3);
}

TEST_F(SensorDepth, FillNeedsOneReading) {
  auto depth = draw<std::uint16_t>(kWidth, kHeight, [](int, int) { return 0; });
  EXPECT_TRUE(same_bits(filtered(depth, guide, {.fill = true}), depth));
  EXPECT_TRUE(same_bits(filtered(picked(depth, 4, 0), guide, {.fill = true}), depth));
  depth(200, 3) = 65535;
  EXPECT_EQ(std::ranges::min(filtered(depth, guide, {.fill = true}).samples()), 65535);
}

}  // namespace
}  // namespace smalti
