// A GPU's results against the processor's. graph_test.cc holds both to the equations.
#include <gtest/gtest.h>

#include <future>

#include "methods/saliency/back_end.h"
#include "methods/saliency/cues/control.h"
#include "saliency/pictures.h"
#include "smalti/superpixels.h"
#include "support/devices.h"
#include "support/expect.h"
#include "support/targets.h"

namespace smalti::salient {
namespace {

class SaliencyGpu : public DeviceTest {
 protected:
  void SetUp() override {
    if (HWY_ARCH_X86 && (hwy::SupportedTargets() & HWY_AVX2) == 0) {
      GTEST_SKIP() << "without fused multiply-adds, the processor rounds Lab differently";
    }
    DeviceTest::SetUp();
  }

  void expect_same_survey(PictureView picture, int count, Clustering clustering,
                          float shuffled = 0) const {
    const SeedGrid grid(picture.width, picture.height, count);
    const auto survey = [&](const Context& where) {
      std::vector<Centre> centres = seed_centres(grid);
      std::shuffle(centres.begin(), centres.begin() + std::lrint(shuffled * count),
                   std::mt19937(1));
      Survey result = open_back_end(where)->survey(OpaquePicture(picture), grid, clustering,
                                                   centres, {.labels = true, .regions = true});
      const Regions& r = result.regions;
      std::vector<std::vector<float>> numbers;
      for (const Values& values : {r.area, r.l, r.a, r.b, r.x, r.y, r.sides[0], r.sides[1],
                                   r.sides[2], r.sides[3], r.border}) {
        numbers.emplace_back(std::begin(values), std::end(values));
      }
      for (const auto& [colour, x, y] : centres) {
        numbers.push_back({x, y});
        numbers.emplace_back(colour.begin(), colour.end());
      }
      return std::tuple(samples(result.segmentation.labels), numbers,
                        adjacency(result.segmentation.connection).target);
    };
    const auto [labels, numbers, touching] = survey(context);
    const auto expected = survey({});
    ASSERT_EQ(labels, std::get<0>(expected));
    EXPECT_EQ(numbers, std::get<1>(expected));
    EXPECT_EQ(touching, std::get<2>(expected));
  }

  void expect_same_map(const SaliencyInput& input, const SaliencyOptions& options) const {
    const SaliencyResult expected = saliency(input, options);
    const SaliencyResult result = saliency(input, options, context);
    EXPECT_EQ(result.superpixels, expected.superpixels);
    EXPECT_EQ(result.iterations, expected.iterations);
    EXPECT_LT(mean_difference(result.map, expected.map), 0.25);
    EXPECT_NEAR(result.confidence, expected.confidence, 1e-3);
  }

  /// On a graph of random features.
  void expect_same_solution(int count, int neighbours, const Model& model) const {
    const auto feature = [&](int seed) { return random_values(count, seed); };
    const Regions regions{count, {}, feature(1), feature(2), feature(3), feature(4), feature(5)};
    const Graph graph = published_terms(regions, neighbours, 0.1F, false, *open_back_end({})).graph;
    const Solution expected = solve(graph, feature(6), feature(7), model, true, {});
    const Solution solution =
        open_back_end(context)->solve(graph, feature(6), feature(7), model, true);
    EXPECT_EQ(solution.iterations, expected.iterations);
    EXPECT_LT(Values(std::abs(solution.u - expected.u)).sum() / count, 1e-4);
    EXPECT_THAT(solution.energy,
                testing::Pointwise(testing::DoubleNear(1e-4 * count), expected.energy));
  }
};

SMALTI_TEST_ON(SaliencyGpu, "cuda", "opencl");

TEST_P(SaliencyGpu, TinyPictureGivesTheSameMap) {
  expect_same_map({scene(37, 26, {20, 12, 8})},
                  {.preset = Preset::kPaper, .superpixels = 12, .iterations = 3});
}

TEST_P(SaliencyGpu, TinyCellsGiveTheSameSuperpixels) {
  expect_same_survey(noise(36, 14), 500, {1, 2});
  expect_same_survey(noise(35, 19), 4, {1, 2});
}

TEST_P(SaliencyGpu, TinyGraphsGiveTheSameSolution) {
  expect_same_solution(30, 3, {SaliencyModel::kNll0, true, 0.02, 1, 0, 2});
  // Too many edges for local memory.
  expect_same_solution(81, 80, {SaliencyModel::kNltv, false, 4, 1, 0, 1});
}

TEST_P(SaliencyGpu, GivesTheSameSuperpixelsOnAnyPicture) {
  std::mt19937 random(3);
  const auto pick = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int trial = 0; trial < 45; ++trial) {
    SCOPED_TRACE(trial);
    const int width = pick(trial % 5 == 0 ? 3 : 120);
    const int height = pick(trial % 7 == 0 ? 3 : 90);
    const Picture picture =
        trial % 3 == 0 ? noise(width, height, pick(4), trial)
        : trial % 3 == 1
            ? scene(width, height, {20, 20, 15}, trial)
            : draw(width, height, 1, [](int x, int y, int) { return (x + y) % 2 * 255; });
    const int count = pick(trial % 4 == 0 ? 3000 : 100);
    expect_same_survey(picture, count, {0.1 * pick(300), pick(6)});
  }
}

TEST_P(SaliencyGpu, FindsCentresThatAreFarFromTheirCells) {
  expect_same_survey(scene(120, 90, {50, 40, 25}), 1200, {10, 4}, 0.9F);
}

TEST_P(SaliencyGpu, AddsUpMoreThan32Bits) {
  const Picture strip = draw(100'000, 3, 1, [](int x, int, int) { return x < 30'000 ? 0 : 255; });
  const auto survey = [&](const Context& where) {
    const SeedGrid grid(strip.width(), 3, 2);
    std::vector<Centre> centres = seed_centres(grid);
    const Survey result = open_back_end(where)->survey(OpaquePicture(strip), grid, {10, 3}, centres,
                                                       {.regions = true});
    return std::array{centres[1].x, result.regions.x[1], result.regions.area[1]};
  };
  EXPECT_EQ(survey(context), survey({}));
}

TEST_P(SaliencyGpu, GivesTheSameMapWithEveryPresetAndModel) {
  const Picture picture = scene(161, 122, {85, 58, 27});
  const Picture prior = draw(16, 12, 1, [](int x, int y, int) { return x * y; });
  for (const Preset preset : {Preset::kDefault, Preset::kPaper}) {
    for (const auto model : {SaliencyModel::kSalTerm, SaliencyModel::kNltv, SaliencyModel::kNll0}) {
      expect_same_map({picture}, {preset, model, 100});
    }
    expect_same_map({picture, prior}, {preset});
    expect_same_map({picture.view().crop({9, 7, 120, 90})}, {.preset = preset, .iterations = 0});
    expect_same_map({noise(1, 1)}, {preset});
    expect_same_map({noise(5, 5, 4)}, {preset});
  }
}

TEST_P(SaliencyGpu, SolvesLargeGraphsInSeveralLaunches) {
  expect_same_solution(700, 100, {SaliencyModel::kSalTerm, false, 500, 1.5, 2.5, 125});
  expect_same_solution(700, 100, {SaliencyModel::kNll0, false, 0.02, 1.5, 2.5, 125});
  // In local memory. NLL0 gets no jumps here: with them it never settles, and within so many
  // iterations some rounding tips a threshold.
  expect_same_solution(20, 3, {SaliencyModel::kSalTerm, false, 500, 1.5, 2.5, 7800});
  expect_same_solution(20, 3, {SaliencyModel::kNll0, false, 5, 1.5, 2.5, 7800});
}

TEST_P(SaliencyGpu, FollowsAVideoAsTheProcessorDoes) {
  for (const Preset preset : {Preset::kDefault, Preset::kPaper}) {
    VideoSaliency on_processor({preset});
    VideoSaliency video({preset});
    for (int i = 0; i < 3; ++i) {
      const Picture frame = scene(120, 90, {40.0 + 6 * i, 45, 18}, i);
      const SaliencyResult result = video.next({frame, {}, true}, context);
      const SaliencyResult expected = on_processor.next({frame, {}, true});
      EXPECT_EQ(samples(result.details.value().labels), samples(expected.details.value().labels));
      EXPECT_LT(mean_difference(result.map, expected.map), 0.25);
    }
  }
}

TEST_P(SaliencyGpu, LeavesTheDeviceToOthersOnceTheLabelsAreBack) {
  const Picture picture = scene(37, 26, {20, 12, 8});
  const SeedGrid grid(37, 26, 12);
  std::vector<Centre> centres = seed_centres(grid);
  std::unique_ptr<BackEnd> first = open_back_end(context);
  first->survey(OpaquePicture(picture), grid, {10, 2}, centres, {.pixels = true});
  const auto second = std::async(std::launch::async, [&] { superpixels(picture, {}, context); });
  EXPECT_EQ(second.wait_for(std::chrono::seconds(30)), std::future_status::ready);
  first.reset();
}

TEST_P(SaliencyGpu, SaysWhenMemoryIsShortAndThenWorksAgain) {
  const Picture picture = scene(120, 90, {50, 40, 25});
  Context tight = context;
  tight.device_memory = 0.1;
  EXPECT_THAT([&] { superpixels(picture, {}, tight); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("MB")));
  EXPECT_EQ(samples(superpixels(picture, {}, context).labels),
            samples(superpixels(picture).labels));
}

}  // namespace
}  // namespace smalti::salient
