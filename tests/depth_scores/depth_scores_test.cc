#include "smalti/depth_scores.h"

#include <cmath>
#include <functional>
#include <limits>
#include <random>

#include "support/expect.h"

namespace smalti {
namespace {

using testing::DoubleNear;
using testing::Optional;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class T = float>
Image<T> draw(int width, int height, const std::function<double(int, int)>& value) {
  Image<T> image(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) image(x, y) = static_cast<T>(value(x, y));
  }
  return image;
}

Image<float> flat(double value) {
  return draw(40, 3, [=](int, int) { return value; });
}

TEST(DepthScores, AgreeWithTheDefinitionsOnRandomMaps) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const int width = 1 + random() % 30, height = 1 + random() % 30, radius = random() % 4;
    const auto truth = draw(width, height, [&](int, int) { return random() % 60 == 0 ? 59 : 50; });
    const auto result =
        draw(width, height, [&](int x, int y) { return truth(x, y) - 2.0 + random() % 5; });
    const auto mask = draw<std::uint8_t>(
        width, height, [&](int x, int y) { return x + y == 0 ? 1 : random() % 5; });
    const auto kept = [&](int x, int y) {
      return x >= 0 && x < width && y >= 0 && y < height && mask(x, y) != 0;
    };
    const auto is_edge = [&](int x, int y) {
      for (const auto& [u, v] : {std::pair{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
        if (kept(x, y) && kept(u, v) && truth(x, y) != truth(u, v)) return true;
      }
      return false;
    };
    double pixels = 0, squares = 0, sum = 0, bad = 0, near = 0, near_bad = 0;
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        if (!kept(x, y)) continue;
        bool by_edge = false;
        for (int v = y - radius; v <= y + radius; ++v) {
          for (int u = x - radius; u <= x + radius; ++u) by_edge = by_edge || is_edge(u, v);
        }
        const double error = std::abs(result(x, y) - truth(x, y));
        ++pixels;
        sum += error;
        squares += error * error;
        bad += error > 1;
        near += by_edge;
        near_bad += by_edge && error > 1;
      }
    }
    const DepthScores scores = score_depth({result, truth, 8, mask}, {.edge_radius = radius});
    EXPECT_EQ(scores.pixels, pixels);
    EXPECT_EQ(scores.edge_pixels, near);
    EXPECT_THAT(scores.mae, Optional(DoubleNear(sum / pixels, 1e-9)));
    EXPECT_THAT(scores.psnr,
                Optional(testing::DoubleEq(10 * std::log10(255 * 255 / (squares / pixels)))));
    EXPECT_NEAR(scores.bad_percent, 100 * bad / pixels, 1e-9);
    EXPECT_NEAR(scores.bad_near_edges_percent.value_or(-1), near > 0 ? 100 * near_bad / near : -1,
                1e-9);
  }
}

TEST(DepthScores, ZeroIsAValueInCodedDepthAndAHoleInSensorDepth) {
  const auto truth = draw(4, 1, [](int x, int) { return x == 0 ? 0 : 1000; });
  const auto result = draw(4, 1, [](int x, int) { return x == 1 ? 0 : x == 2 ? NAN : 1010; });
  const DepthScores sensor = score_depth({result, truth, 0});
  EXPECT_EQ(sensor.pixels, 3);
  EXPECT_EQ(sensor.missing, 2);
  EXPECT_EQ(sensor.peak, 1000);
  EXPECT_THAT(sensor.psnr, Optional(DoubleNear(40, 1e-9)));
  EXPECT_EQ(sensor.bad_percent, 100);
  const DepthScores coded = score_depth({result, truth, 0}, {.bits = 10});
  EXPECT_EQ(coded.pixels, 4);
  EXPECT_EQ(coded.missing, 1);
  EXPECT_EQ(coded.peak, 1023);
}

TEST(DepthScores, AVideoPoolsItsErrors) {
  DepthScorer scorer;
  scorer.add({flat(9), flat(9)});
  EXPECT_EQ(scorer.scores().psnr, kInfinity);
  scorer.add({flat(11), flat(9)});
  EXPECT_EQ(scorer.scores().frames, 2);
  EXPECT_THAT(scorer.scores().rmse, Optional(DoubleNear(std::sqrt(2.0), 1e-9)));
  EXPECT_EQ(scorer.scores().bad_percent, 50);
}

TEST(DepthScores, AViewOfARampIsWrongByItsSlopeTimesTheShift) {
  const auto ramp = draw<std::uint8_t>(40, 3, [](int x, int) { return 4 * x; });
  // The truth moves by 5 pixels and the result by 2.5, so they differ by 10 levels.
  const double expected = 20 * std::log10(255 / 10.0);
  EXPECT_THAT(score_depth({flat(50), flat(100), 8, {}, ramp}, {.shift = 12.75}).view_psnr,
              Optional(DoubleNear(expected, 1e-3)));
  EXPECT_THAT(score_depth({flat(4000), flat(2000), 0, {}, ramp}, {.shift = 5}).view_psnr,
              Optional(DoubleNear(expected, 1e-3)));
  EXPECT_EQ(score_depth({flat(100), flat(100), 8, {}, ramp}).view_psnr, kInfinity);
  EXPECT_EQ(score_depth({flat(50), flat(100)}).view_psnr, std::nullopt);
}

TEST(DepthScores, AnErrorThatTheViewHidesCostsNothingThere) {
  // The object moves 10 pixels left, over columns 10 to 19 of the wall.
  const auto scene = [](int wrong_column) {
    return draw(40, 1, [=](int x, int) {
      return x >= 20 && x < 32 ? 255 : x == wrong_column ? 40 : 0;
    });
  };
  const auto stripes = draw<std::uint8_t>(40, 1, [](int x, int) { return x * 97 % 256; });
  const auto view = [&](int column) {
    return score_depth({scene(column), scene(-1), 8, {}, stripes}, {.shift = 10}).view_psnr;
  };
  EXPECT_EQ(view(15), kInfinity);
  EXPECT_THAT(view(5), Optional(testing::Lt(40)));
}

TEST(DepthScores, RefuseWhatCannotBeScored) {
  EXPECT_THAT(
      [] {
        score_depth({draw(2, 5, std::plus<>()), flat(1)});
      },
      Refuses("2 x 5", "40 x 3"));
  EXPECT_THAT([] { score_depth({flat(1), flat(0), 0}); }, Refuses("no pixel to score"));
  EXPECT_THAT([] { score_depth({flat(1), flat(1)}, {.peak = -1}); }, Refuses("peak"));
}

}  // namespace
}  // namespace smalti
