// Each kernel against its equations, on every instruction set that the machine has, and on GPUs.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "depth/reference.h"
#include "depth/scenes.h"
#include "methods/depth/kernels.h"
#include "methods/depth/sensor.h"
#include "methods/depth/weights.h"
#include "support/devices.h"
#include "support/targets.h"

namespace smalti::depth {
namespace {

constexpr std::pair<int, int> kSizes[] = {{1, 1}, {2, 2}, {3, 17}, {37, 21}, {67, 5}, {531, 3}};

class DepthKernel : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  Context context{.threads = 1};
  Workers workers{context};
};

/// For the steps that every device has.
class DepthStep : public DeviceTest {
 protected:
  /// Calls body(Kernels&) once for a GPU, and for the processor on every instruction set.
  void on_each_kernel(const std::function<void(Kernels&)>& body) {
    if (on_gpu()) return body(*gpu_kernels(context));
    Workers workers(context);
    on_every_target([&] { body(*processor_kernels(workers)); });
  }

  /// Compares the hypothesis filter with the winners of the cost volume.
  void expect_winners(const Image<float>& depth, PictureView guide,
                      const HypothesisScales& scales) {
    const Image<double> costs = reference::cost_volume(depth, guide, scales, false);
    Image<float> out(depth.width(), depth.height());
    on_each_kernel([&](Kernels& kernels) {
      kernels.filter_hypotheses({depth.view(), guide, scales, 1, true, false}, {out.view()});
      for (int y = 0; y < out.height(); ++y) {
        for (int x = 0; x < out.width(); ++x) {
          const double* cost = &costs(x, y, 1);
          const double* best = std::min_element(cost, cost + 256);
          const double vertex =
              (best - cost) + (best[-1] - best[1]) / (2 * (best[-1] - 2 * *best + best[1]));
          if (std::abs(out(x, y) - vertex) < 0.01) continue;
          // Only a tie excuses another winner.
          ASSERT_GT(std::abs(out(x, y) - vertex), 0.5) << x << ", " << y;
          ASSERT_NEAR(cost[std::lround(out(x, y))] / *best, 1, 1e-4) << x << ", " << y;
        }
      }
    });
  }
};
SMALTI_TEST_ON(DepthStep, "cpu", "cuda", "opencl");

Image<float> rough_discs(int width, int height, int noise) {
  Gaussian gaussian;
  return draw<float>(width, height, [&](int x, int y) {
    return std::round(disc_levels(x + 9, y + 20) + noise * gaussian());
  });
}

TEST_P(DepthStep, HypothesisFilterFindsTheCostVolumesWinner) {
  for (const auto& [width, height] : kSizes) {
    SCOPED_TRACE(width);
    const Picture guide = random_picture(width, height, 1 + width % 4, 60, width);
    expect_winners(rough_discs(width, height, 3), guide, {4, 3, 15, 20});
  }
}

TEST_P(DepthStep, HypothesisFilterIsRightAtEveryScale) {
  const Picture guide = random_picture(19, 9, 3, 255, 1);
  const Image<float> wild = converted<float>(random_picture(19, 9, 1, 255, 2));
  const HypothesisScales settings[] = {
      {1, 0.8F, 25, 1},   {2, 1e6F, 1e6F, 7.5F}, {4, 1, kLeastSigmaColour, 32},
      {7, 3, 60, 100.3F}, {15, 9, 90, 255},      {3, 0.01F, 10, 2}};
  for (const HypothesisScales& scales : settings) {
    SCOPED_TRACE(scales.truncation);
    expect_winners(wild, guide, scales);
    expect_winners(rough_discs(19, 9, 1), guide, scales);
  }
}

TEST_P(DepthStep, HypothesisFilterTakesFractionsAndHoles) {
  const Picture guide = random_picture(41, 13, 3, 40, 3);
  Image<float> depth = converted<float>(rough_discs(41, 13, 2), 0.93);
  for (std::size_t i = 0; i < depth.samples().size(); i += 7) depth.samples()[i] = 0;
  const HypothesisScales scales{4, 2, 20, 25};
  const Image<double> costs = reference::cost_volume(depth, guide, scales, true);
  Image<float> out(41, 13);
  const auto expected = draw<double>(41, 13, [&](int x, int y) {
    const double* cost = &costs(x, y, 1);
    const double* best = std::min_element(cost, cost + 256);
    return depth(x, y) == 0
               ? 0
               : (best - cost) + (best[-1] - best[1]) / (2 * (best[-1] - 2 * *best + best[1]));
  });
  on_each_kernel([&](Kernels& kernels) {
    kernels.filter_hypotheses({std::as_const(depth).view(), guide, scales, 1, false, true},
                              {out.view()});
    EXPECT_LT(largest_difference(out, expected), 0.01);
  });
}

TEST_P(DepthKernel, FillCopiesTheReadingWithTheCheapestPath) {
  // Along one line, or over one colour, that is the straightest path.
  const auto check = [](const Picture& guide, int readings) {
    const int width = guide.width();
    const auto cost = [&](int x, int y, int u, int v) {
      double sum = 0;
      while (x != u || y != v) {
        const int dx = (u > x) - (u < x);
        const int dy = (v > y) - (v < y);
        sum += (dx * dy == 0 ? 1 : 1.4) + 0.18 * std::abs(guide(x, y) - guide(x + dx, y + dy));
        x += dx;
        y += dy;
      }
      return sum;
    };
    // Reading i is 2^i, so that no two are of one surface.
    const auto place = [&](int i) { return (i * 7919 + 11) % (width * guide.height()); };
    auto depth = draw<float>(width, guide.height(), [](int, int) { return 0; });
    for (int i = 0; i < readings; ++i) depth.samples()[place(i)] = std::ldexp(1.0F, i);
    Image<float> costs(width, guide.height());
    fill_holes(depth.view(), guide, costs.view());
    for (int y = 0; y < guide.height(); ++y) {
      for (int x = 0; x < width; ++x) {
        const auto to = [&](int i) { return cost(x, y, place(i) % width, place(i) / width); };
        ASSERT_GT(depth(x, y), 0);
        for (int i = 0; i < readings; ++i) {
          ASSERT_LT(to(std::ilogb(depth(x, y))), to(i) + 0.05) << x << ", " << y;
        }
      }
    }
  };
  check(random_picture(603, 1, 1, 90, 1), 3);
  check(random_picture(1, 70, 1, 90, 2), 3);
  check(random_picture(270, 11, 1, 0, 3), 5);
}

TEST_P(DepthKernel, NetworksFollowTheirEquations) {
  const auto check = [&](const Network& network, int width, int height, int qp) {
    SCOPED_TRACE(width);
    const Picture guide =
        random_picture(width, height, 1 + width % 4, width == 37 ? 255 : 30, width);
    const Image<float> first = rough_discs(width, height, 2);
    const Image<float> input = rough_discs(width, height, 3);
    const float unit = coding_unit(qp);
    Image<float> out(width, height);
    run_network({network, coding_condition(qp), unit, first.view(), input.view(), guide},
                {out.view()}, workers);
    const Image<double> expected =
        reference::network(network, coding_condition(qp), unit, first, input, guide);
    // The layers are in 16 bits, and a choice between two surfaces magnifies their rounding.
    EXPECT_LT(rms_difference(out, expected), 0.02 * unit);
    EXPECT_LT(largest_difference(out, expected), 0.8 * unit);
  };
  for (const auto& [width, height] : kSizes) check(kFastNetwork, width, height, 20 + width % 31);
  check(kHighNetwork, 19, 6, 50);
  check(kEnlargingNetwork, 37, 21, 40);
}

TEST_P(DepthStep, SmoothingKeepsATinyPlane) {
  const auto plane = draw<float>(9, 9, [](int x, int y) { return 90 + 3 * x - y; });
  Image<float> out(9, 9);
  on_each_kernel([&](Kernels& kernels) {
    kernels.smooth({plane, random_picture(9, 9, 3, 0, 1)}, {2, 100, 1}, 1, out.view());
    EXPECT_NEAR(rms_difference(out, plane, {2, 2, 5, 5}), 0, 1e-4);
  });
}

TEST_P(DepthStep, RestoringFollowsTheNetworksEquations) {
  const Picture guide = random_picture(37, 9, 3, 60, 1);
  const Image<float> depth = rough_discs(37, 9, 3);
  const Image<double> expected = reference::network(kFastNetwork, 0.25, 5, depth, depth, guide);
  Image<float> out(37, 9);
  on_each_kernel([&](Kernels& kernels) {
    kernels.restore({kFastNetwork, 0.25F, 5}, depth.view(), guide, {out.view()});
    EXPECT_LT(rms_difference(out, expected), 0.1);
  });
}

TEST_P(DepthKernel, GuessFollowsItsEquations) {
  for (const auto& [width, height] : kSizes) {
    for (const Axis axis : {Axis{4, 2}, Axis{3, 0}, Axis{1.25, 0.125}, Axis{16, 7.5}}) {
      const Picture guide = random_picture(width, height, 3, 90, width);
      const Image<float> samples = rough_discs(static_cast<int>(std::ceil(width / axis.step)),
                                               static_cast<int>(std::ceil(height / axis.step)), 9);
      Picture colours(samples.width(), samples.height(), 3);
      sample_guide(guide, {axis, axis}, colours.view());
      Image<float> guided(width, height);
      Image<float> plain(width, height);
      guess_enlarged({samples, colours, guide, {axis, axis}}, guided.view(), plain.view(), workers);
      EXPECT_LT(
          largest_difference(guided, reference::guess(samples, guide, axis.step, axis.offset)),
          0.01)
          << width;
      if (axis.step != 4) continue;
      EXPECT_LT(largest_difference(plain, bilinear(samples, 4, 2, width, height)), 0.001) << width;
    }
  }
}

TEST_P(DepthStep, SmoothingFollowsItsEquations) {
  for (const auto& [width, height] : kSizes) {
    const Picture guide = random_picture(width, height, 3, 90, width);
    Image<float> depth = rough_discs(width, height, 2);
    for (std::size_t i = 3; i < depth.samples().size(); i += 7) depth.samples()[i] = 0;
    const Noise noise{2, 100, 1.7F};
    for (const int stride : {1, 2}) {
      Image<float> out(width, height);
      const Image<double> expected = reference::smooth(depth, guide, noise, stride);
      on_each_kernel([&](Kernels& kernels) {
        kernels.smooth({depth, guide}, noise, stride, out.view());
        EXPECT_LT(largest_difference(out, expected), 0.002) << width;
      });
    }
  }
}

TEST_P(DepthKernel, BlendsInTimeOnlyWhatIsStill) {
  const Picture guide = random_picture(45, 7, 3, 255, 1);
  const auto before = draw<float>(45, 7, [](int x, int) { return x == 40 ? 0 : 100; });
  const auto now = draw<float>(45, 7, [](int x, int) { return x < 20 ? 101 : 140; });
  Image<float> out(45, 7);
  blend_in_time({now, guide}, {before, guide}, {.sigma = 2}, true, out.view(), workers);
  // Tukey's weights of a sixth of the limit, and of a quarter of it.
  EXPECT_NEAR(out(9, 3), 101 - 0.7 * std::pow((1 - 1.0 / 36) * (1 - 1.0 / 16), 2), 1e-3);
  for (int x = 20; x < 45; ++x) EXPECT_EQ(out(x, 3), 140);
  blend_in_time({now, guide}, {before, random_picture(45, 7, 3, 255, 2)}, {.sigma = 2}, true,
                out.view(), workers);
  EXPECT_TRUE(same_bits(out, now));
}

INSTANTIATE_TEST_SUITE_P(Targets, DepthKernel,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& test) { return hwy::TargetName(test.param); });

}  // namespace
}  // namespace smalti::depth
