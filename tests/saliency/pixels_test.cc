// The kernels on pixels, against their equations in double.
#include <gtest/gtest.h>

#include "methods/saliency/pixels/colour_fit.h"
#include "methods/saliency/pixels/edges.h"
#include "methods/saliency/pixels/frame.h"
#include "methods/saliency/pixels/lab.h"
#include "methods/saliency/pixels/shrink.h"
#include "saliency/pictures.h"
#include "support/targets.h"

namespace smalti::salient {
namespace {

std::array<double, 3> exact_lab(const std::uint8_t* rgb) {
  constexpr double kToXyz[3][3] = {{0.4124564, 0.3575761, 0.1804375},
                                   {0.2126729, 0.7151522, 0.0721750},
                                   {0.0193339, 0.1191920, 0.9503041}};
  constexpr double kWhite[3] = {0.95047, 1, 1.08883};
  double f[3];
  for (int i = 0; i < 3; ++i) {
    double t = 0;
    for (int c = 0; c < 3; ++c) {
      const double v = rgb[c] / 255.0;
      t += kToXyz[i][c] / kWhite[i] *
           (v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4));
    }
    f[i] = t > std::pow(6.0 / 29, 3) ? std::cbrt(t) : t / (3 * std::pow(6.0 / 29, 2)) + 4.0 / 29;
  }
  return {116 * f[1] - 16, 500 * (f[0] - f[1]), 200 * (f[1] - f[2])};
}

TEST(Lab, FollowsTheStandardOverTheWholeCube) {
  const Picture cube = draw(52 * 52, 52, 3, [](int x, int y, int c) {
    return 5 * Rgb8{x % 52, x / 52, y}[c];
  });
  on_every_target([&] {
    const LabImage lab = to_lab(OpaquePicture(cube));
    double worst = 0;
    for (int y = 0; y < cube.height(); ++y) {
      for (int x = 0; x < cube.width(); ++x) {
        const auto expected = exact_lab(&cube(x, y));
        for (int c = 0; c < 3; ++c) {
          const double value = 1.0 * lab.at(x, y)[c] / kLabScale - kLabOffsets[c];
          worst = std::max(worst, std::abs(value - expected[c]));
        }
      }
    }
    EXPECT_LT(worst, 0.25);
  });
}

TEST(Shrink, IsTheMeanOfTheAreaCovered) {
  const auto cover = [](int old, int fresh, double scale) {
    return std::max(0.0,
                    std::min(old + 1.0, (fresh + 1) * scale) - std::max(1.0 * old, fresh * scale)) /
           scale;
  };
  for (const auto& size : {std::array{40, 30, 30, 22},
                           {37, 5, 36, 5},
                           {101, 33, 7, 2},
                           {1, 50, 1, 21},
                           {48, 9, 48, 9},
                           {19, 19, 1, 1}}) {
    const Picture picture = noise(size[0], size[1]);
    on_every_target([&] {
      const Picture small = shrink(OpaquePicture(picture), size[2], size[3]);
      for (int i = 0; i < size[2] * size[3] * 3; ++i) {
        const int x = i / 3 % size[2];
        const int y = i / 3 / size[2];
        double mean = 0;
        for (int v = 0; v < size[1]; ++v) {
          for (int u = 0; u < size[0]; ++u) {
            mean += picture(u, v, i % 3) * cover(u, x, 1.0 * size[0] / size[2]) *
                    cover(v, y, 1.0 * size[1] / size[3]);
          }
        }
        ASSERT_NEAR(small(x, y, i % 3), mean, 0.501);
      }
    });
  }
}

TEST(ColourFit, SolvesTheRidgeRegressionOfEachWindow) {
  const Picture rgb = noise(70, 10);
  const Picture map = noise(70, 10, 1, 2);
  on_every_target([&] {
    const ColourFit fit = fit_colours(rgb, map);
    for (int j = 1; j < 4; ++j) {
      for (int i = 1; i < 34; ++i) {
        const auto term = [&](int which) { return double{fit[which].row(j)[i]}; };
        const double middle = (term(kLeast) + term(kMost)) / 2;
        // At the minimum, the errors' mean is 0, and their covariance with each channel is what the
        // ridge holds back.
        std::array<double, 4> slope{};
        std::vector<int> values;
        for (int k = 0; k < 36; ++k) {
          const int x = 2 * i - 2 + k % 6;
          const int y = 2 * j - 2 + k / 6;
          double steep = term(kOffset);
          for (int c = 0; c < 3; ++c) steep += term(c) * rgb(x, y, c);
          const double error = map(x, y) - (middle + (steep - middle) / kSteepness);
          for (int c = 0; c < 4; ++c) slope[c] += error * (c < 3 ? rgb(x, y, c) - 128 : 1) / 36;
          values.push_back(map(x, y));
        }
        for (int c = 0; c < 3; ++c) ASSERT_NEAR(slope[c], kRidge * term(c) / kSteepness, 0.05);
        ASSERT_NEAR(slope[3], 0, 1e-3);
        ASSERT_EQ(term(kLeast), std::ranges::min(values));
        ASSERT_EQ(term(kMost), std::ranges::max(values));
      }
    }
  });
}

TEST(FollowEdges, RecoversAnOutlineThatShrinkingLost) {
  const Disc disc{250, 190, 121};
  const Picture picture = scene(523, 401, disc);
  on_every_target([&] {
    const Picture small = shrink(OpaquePicture(picture), 65, 50);
    const Picture rough = draw(65, 50, 1, [&](int x, int y, int) {
      return 255 * disc.holds((x + 0.5) * 523 / 65, (y + 0.5) * 401 / 50);
    });
    Image<std::uint8_t> map(523, 401);
    follow_edges(small, rough, OpaquePicture(picture), map.view());
    EXPECT_GT(overlap(map, disc), 0.999);  // The rough map's is 0.97.
  });
}

TEST(FollowEdges, KeepsAFlatMapFlatAtAnySize) {
  for (const auto& size :
       {std::array{1, 1, 1, 1}, {33, 2, 33, 2}, {3, 70, 1, 23}, {97, 65, 31, 21}}) {
    const Picture picture = noise(size[0], size[1]);
    const Picture rough = draw(size[2], size[3], 1, [](int, int, int) { return 77; });
    on_every_target([&] {
      Image<std::uint8_t> map(size[0], size[1]);
      follow_edges(shrink(OpaquePicture(picture), size[2], size[3]), rough, OpaquePicture(picture),
                   map.view());
      EXPECT_EQ(samples(map), std::vector<std::uint8_t>(map.samples().size(), 77));
    });
  }
}

Picture mounted(const Picture& inner, int left, int top, int level) {
  return draw(inner.width() + 2 * left, inner.height() + 2 * top, 3, [&](int x, int y, int c) {
    const bool inside =
        x >= left && y >= top && x < left + inner.width() && y < top + inner.height();
    return inside ? inner(x - left, y - top, c) : level;
  });
}

TEST(Frame, IsStrippedWhetherThinOrALetterbox) {
  const Picture inner = scene(160, 120, {80, 60, 30});
  EXPECT_EQ(inside_frame(inner), (Rectangle{0, 0, 160, 120}));
  for (const auto [left, top] : {std::array{4, 4}, {0, 9}, {0, 40}, {110, 0}}) {
    const Rectangle found = inside_frame(mounted(inner, left, top, left == 4 ? 255 : 0));
    EXPECT_NEAR(found.x, left, 1);
    EXPECT_NEAR(found.y, top, 1);
    EXPECT_NEAR(found.width, 160, 2);
    EXPECT_NEAR(found.height, 120, 2);
  }
}

TEST(Frame, IsNotAHorizonOrTheMarginRoundAProduct) {
  const Picture horizon = draw(160, 120, 3, [](int, int y, int) { return y < 9 ? 220 : 60; });
  EXPECT_EQ(inside_frame(horizon), (Rectangle{0, 0, 160, 120}));
  EXPECT_EQ(inside_frame(mounted(noise(100, 70), 30, 25, 255)), (Rectangle{0, 0, 160, 120}));
}

}  // namespace
}  // namespace smalti::salient
