// The same tests on every instruction set that the machine runs and on every GPU back end.
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>

#include "smalti/error.h"
#include "support/devices.h"
#include "synthesis/atlas.h"
#include "synthesis/reference.h"

namespace smalti {
namespace {

constexpr double kHalfUnit = 0.5;  // Of outputs that span 4,000 HU.

std::vector<std::string> engines() {
  std::vector<std::string> names;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    names.emplace_back(hwy::TargetName(target));
  }
  names.insert(names.end(), {"cuda", "opencl"});
  return names;
}

class Kernel : public DeviceTest {
 protected:
  void SetUp() override {
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      if (GetParam() == hwy::TargetName(target)) return hwy::SetSupportedTargetsForTest(target);
    }
    DeviceTest::SetUp();
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  SynthesisResult run(const SynthesisInput& input, Preset preset, const reference::Setting& setting,
                      OutputKind kind = OutputKind::kCt) const {
    SynthesisOptions options;
    options.preset = preset;
    options.kind = kind;
    options.search = Window(setting.search[0], setting.search[1], setting.search[2]);
    options.patch = Window(setting.patch[0], setting.patch[1], setting.patch[2]);
    options.beta = setting.beta;
    if (preset == Preset::kPaper) options.sigma = setting.sigma;
    SynthesisResult result = synthesize(input, options, context);
    EXPECT_THAT(result.summary.device, testing::HasSubstr(GetParam()));
    return result;
  }
};

constexpr Preset kPresets[] = {Preset::kPaper, Preset::kDefault};
/// Tests share these windows where they can, since a GPU compiles a kernel for each.
constexpr reference::Setting kUsual{{5, 3, 3}, {3, 3, 3}, 20};

std::vector<double> slowly(const SynthesisInput& input, Preset preset,
                           const reference::Setting& setting) {
  if (preset == Preset::kDefault) return reference::adaptive(input, setting);
  std::vector<double> values = reference::published(input, setting);
  reference::median_fill(values, input);
  return values;
}

/// The greatest difference, where NaN in `expected` stands for `outside`.
double difference(const std::vector<float>& actual, const std::vector<double>& expected,
                  double outside = 0) {
  EXPECT_EQ(actual.size(), expected.size());
  double worst = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double error = std::abs(actual[i] - (std::isnan(expected[i]) ? outside : expected[i]));
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  return worst;
}

template <class Function>
TexturedAtlas with_outputs(TexturedAtlas atlas, Function function) {
  for (Volume& output : atlas.outputs) {
    for (float& voxel : output.voxels) voxel = function(voxel);
  }
  return atlas;
}

Mask ball_with_holes(const Grid& grid, unsigned seed) {
  std::mt19937 random(seed);
  Mask mask(grid);
  const auto from_centre = [&](int i, int axis) { return (i + 0.5) / grid.size[axis] - 0.5; };
  for_each_voxel({{}, grid.size}, [&](int x, int y, int z) {
    const double distance = std::hypot(from_centre(x, 0), from_centre(y, 1), from_centre(z, 2));
    mask(x, y, z) = distance < 0.45 && random() % 8 != 0 ? 255 : 0;
  });
  return mask;
}

TEST_P(Kernel, FollowsTheEquationsAtOddSizes) {
  std::vector<Extent> sizes{{2, 3, 2}, {31, 5, 9}, {7, 19, 3}, {33, 6, 18}};
  // A flat volume gets flat windows, and each costs PoCL seconds to compile.
  if (GetParam() != "opencl")
    sizes.insert(sizes.end(), {{1, 1, 1}, {2, 3, 1}, {1, 35, 7}, {9, 1, 6}, {1, 1, 5}});
  for (const Extent& size : sizes) {
    const TexturedAtlas atlas(size, 2);
    for (const Preset preset : kPresets) {
      EXPECT_LT(difference(run(atlas.input(), preset, kUsual).voxels,
                           slowly(atlas.input(), preset, kUsual)),
                kHalfUnit)
          << testing::PrintToString(size);
    }
  }
}

TEST_P(Kernel, EachCountOfAtlasesIsAsIfAlone) {
  const std::vector<std::size_t> counts{1, 1, 3, 4};
  TexturedAtlas images({33, 9, 5}, 4);
  images.mask = ball_with_holes(images.target.grid, 3);
  const TexturedAtlas labels = with_outputs(images, [](float v) { return v > 1000 ? 7.0F : 0.0F; });
  for (const OutputKind kind : {OutputKind::kCt, OutputKind::kLabels}) {
    const SynthesisInput all = (kind == OutputKind::kCt ? images : labels).input();
    // So small a sigma leaves some voxels with no match until later atlases join.
    const SynthesisOptions options{Preset::kPaper, kind, Window(5, 3, 3), Window(3, 3, 3), 1.5};
    std::size_t taken = 0;
    const auto take = [&](const SynthesisResult& result) {
      SynthesisInput part = all;
      part.sources.resize(counts.at(taken));
      part.outputs.resize(counts.at(taken++));
      const std::vector<float> alone = synthesize(part, options, context).voxels;
      EXPECT_LT(difference(result.voxels, {alone.begin(), alone.end()}), kHalfUnit);
    };
    synthesize_by_count(all, counts, take, options, context);
    EXPECT_EQ(taken, counts.size());
  }
}

TEST_P(Kernel, SeveralContrastsFollowTheEquationsOrAreRefused) {
  const TexturedAtlas first({33, 7, 9}, 2);
  const TexturedAtlas second({33, 7, 9}, 2, 2);
  const TexturedAtlas third({33, 7, 9}, 2, 3);
  SynthesisInput input = first.input();
  for (const TexturedAtlas* other : {&second, &third})
    input.more_contrasts.push_back({other->target.view(), other->input().sources});
  EXPECT_THROW(run(input, Preset::kPaper, kUsual), InputError);
  if (on_gpu()) {
    EXPECT_THROW(run(input, Preset::kDefault, kUsual), InputError);
    return;
  }
  for (const Extent& patch : {Extent{3, 3, 3}, {3, 3, 1}, {5, 3, 3}}) {
    const reference::Setting setting{kUsual.search, patch};
    EXPECT_LT(difference(run(input, Preset::kDefault, setting).voxels,
                         reference::adaptive(input, setting)),
              kHalfUnit);
  }
}

TEST_P(Kernel, FollowsTheEquationsForOtherWindows) {
  const TexturedAtlas atlas({34, 7, 5}, 2);
  std::vector<reference::Setting> settings{
      {{9, 9, 9}, {3, 3, 3}, 8}, {{13, 13, 1}, {3, 3, 1}, 12, 0.25}, {{1, 3, 3}, {5, 1, 7}, 20, 3}};
  // Each costs PoCL seconds to compile.
  if (GetParam() != "opencl") {
    settings.insert(settings.end(), {{{1, 1, 1}, {1, 1, 1}, 30},
                                     {{3, 3, 3}, {5, 5, 5}, 20},
                                     {{5, 5, 3}, {7, 7, 1}, 20},
                                     {{3, 1, 1}, {1, 3, 5}, 20},
                                     {{3, 3, 1}, {9, 9, 3}, 20},
                                     {{3, 3, 1}, {11, 11, 3}, 20},
                                     {{3, 1, 3}, {31, 3, 1}, 20}});
  }
  if (!on_gpu()) settings.push_back({{1, 3, 1}, {3, 13, 21}, 20});
  for (const reference::Setting& setting : settings) {
    for (const Preset preset : kPresets) {
      EXPECT_LT(difference(run(atlas.input(), preset, setting).voxels,
                           slowly(atlas.input(), preset, setting)),
                kHalfUnit)
          << testing::PrintToString(setting.search) << testing::PrintToString(setting.patch);
    }
  }
}

TEST_P(Kernel, FollowsTheEquationsInRandomMasks) {
  std::mt19937 random(7);
  for (unsigned seed = 0; seed < 4; ++seed) {
    const auto between = [&](int low, int high) {
      return std::uniform_int_distribution(low, high)(random);
    };
    TexturedAtlas atlas({between(4, 45), between(4, 24), between(4, 24)}, between(1, 2), seed);
    atlas.mask = ball_with_holes(atlas.target.grid, seed);
    SynthesisInput input = atlas.input();
    input.background = -1000;
    reference::Setting setting = kUsual;
    if (!on_gpu() && seed % 2 == 1) setting = {{3, 1, 3}, {3, 1, 5}, 20};
    for (const Preset preset : kPresets) {
      const SynthesisResult result = run(input, preset, setting);
      EXPECT_LT(difference(result.voxels, slowly(input, preset, setting), -1000), kHalfUnit)
          << seed;
      EXPECT_EQ(result.summary.voxels, std::ranges::count(atlas.mask.voxels, 255));
    }
  }
}

TEST_P(Kernel, FillsVoxelsWithNoMatchByMedians) {
  TexturedAtlas atlas({20, 14, 12}, 2);
  // So bright that nothing is near the threshold, where a float and a double may disagree.
  for_each_voxel({{0, 3, 2}, {9, 8, 7}},
                 [&](int x, int y, int z) { atlas.target(x, y, z) = 1e12F; });
  const SynthesisResult result = run(atlas.input(), Preset::kPaper, kUsual);
  EXPECT_EQ(result.summary.unmatched, 10 * 10 * 9);
  EXPECT_LT(difference(result.voxels, slowly(atlas.input(), Preset::kPaper, kUsual)), kHalfUnit);
}

TEST_P(Kernel, TinyAtlasGivesDistancesThatOverflowNoWeight) {
  TexturedAtlas atlas({9, 6, 5}, 1);
  atlas.target = atlas.sources[0];
  atlas.target(4, 3, 2) = 1e12F;
  reference::Setting setting = kUsual;
  setting.sigma = 1e-9;
  const SynthesisResult result = run(atlas.input(), Preset::kPaper, setting);
  EXPECT_EQ(result.summary.unmatched, 27);
  EXPECT_LT(difference(result.voxels, slowly(atlas.input(), Preset::kPaper, setting)), kHalfUnit);
}

TEST_P(Kernel, TinyAtlasThatIsTheTargetGivesItsOutput) {
  TexturedAtlas atlas({12, 9, 7}, 2);
  atlas.target = atlas.sources[1];
  EXPECT_THAT(run(atlas.input(), Preset::kDefault, kUsual).voxels,
              testing::Pointwise(testing::FloatNear(0.01F), atlas.outputs[1].voxels));
}

TEST_P(Kernel, VotesOnLabels) {
  TexturedAtlas atlas = with_outputs(TexturedAtlas({70, 8, 6}, 2), [](float v) {
    return v > 1000 ? 1005.0F : v > -500 ? 0.0F : -3.0F;
  });
  for (Volume& output : atlas.outputs) {  // Some tiles see one label alone.
    for_each_voxel({{}, {40, 8, 6}}, [&](int x, int y, int z) { output(x, y, z) = 1005; });
  }
  SynthesisInput input = atlas.input();
  input.want_probabilities = input.want_uncertainty = true;
  for (const Preset preset : kPresets) {
    const SynthesisResult result = run(input, preset, kUsual, OutputKind::kLabels);
    ASSERT_THAT(result.labels, testing::ElementsAre(-3, 0, 1005));
    std::vector<double> best(result.voxels.size());
    std::vector<float> of_winner(best.size(), NAN);
    for (std::size_t i = 0; i < result.labels.size(); ++i) {
      const auto label = static_cast<float>(result.labels[i]);
      const TexturedAtlas one =
          with_outputs(atlas, [&](float v) { return v == label ? 1.0F : 0.0F; });
      const std::vector<double> expected = slowly(one.input(), preset, kUsual);
      EXPECT_LT(difference(result.probabilities[i], expected), 2e-4);
      for (std::size_t at = 0; at < best.size(); ++at) {
        best[at] = std::max(best[at], expected[at]);
        if (result.voxels[at] == label) of_winner[at] = static_cast<float>(expected[at]);
      }
    }
    EXPECT_LT(difference(of_winner, best), 4e-4);
    for (double& share : best) share = 1 - share;
    EXPECT_LT(difference(result.uncertainty, best), 2e-4);
  }
}

TEST_P(Kernel, ALabelOfOneVoxelGetsItsFurthestVotes) {
  TexturedAtlas atlas = with_outputs(TexturedAtlas({6, 9, 13}, 1), [](float) { return 0.0F; });
  // Each is the last voxel that a column of the processor's tile can reach.
  atlas.outputs[0](1, 2, 6) = 1;
  atlas.outputs[0](4, 5, 9) = 2;
  SynthesisInput input = atlas.input();
  input.want_probabilities = true;
  const SynthesisResult result = run(input, Preset::kDefault, kUsual, OutputKind::kLabels);
  for (const float label : {1.0F, 2.0F}) {
    const TexturedAtlas one =
        with_outputs(atlas, [&](float v) { return v == label ? 1.0F : 0.0F; });
    EXPECT_LT(difference(result.probabilities[static_cast<int>(label)],
                         slowly(one.input(), Preset::kDefault, kUsual)),
              2e-4);
  }
}

TEST_P(Kernel, SoftLabelsAreBlurredVotesUnlessTheyAreSure) {
  const TexturedAtlas atlas =
      with_outputs(TexturedAtlas({33, 20, 19}, 1), [](float v) { return v > 1000 ? 4.0F : 0.0F; });
  SynthesisInput input = atlas.input();
  input.want_probabilities = true;
  const SynthesisResult plain = run(input, Preset::kDefault, kUsual, OutputKind::kLabels);
  input.soft_labels = true;
  const SynthesisResult soft = run(input, Preset::kDefault, kUsual, OutputKind::kLabels);
  const Extent& size = input.target.size;
  const VolumeView votes{plain.probabilities[1].data(), size};
  for_each_voxel(Box{{}, size}.grown({-2, -2, -2}), [&](int x, int y, int z) {
    double label = 0;
    double background = 0;
    for_each_voxel({{-1, -1, -1}, {3, 3, 3}}, [&](int i, int j, int k) {
      const double weight = std::exp(-(i * i + j * j + k * k) / (2 * 0.6 * 0.6));
      label += weight * votes(x + i, y + j, z + k);
      background += 0.8 * weight * (1 - votes(x + i, y + j, z + k));
    });
    const float own = votes(x, y, z);
    if (std::abs(std::abs(own - 0.5) - 0.4) < 1e-4) return;
    ASSERT_NEAR(soft.probabilities[1][voxel_index(size, x, y, z)],
                std::abs(own - 0.5) > 0.4 ? own : label / (label + background), 1e-4);
  });
}

TEST_P(Kernel, UncertaintyIsTheDeviationOfTheVotes) {
  const TexturedAtlas atlas({17, 9, 6}, 3);
  const TexturedAtlas squared = with_outputs(atlas, [](float v) { return v * v; });
  SynthesisInput input = atlas.input();
  input.want_uncertainty = true;
  for (const Preset preset : kPresets) {
    const SynthesisResult result = run(input, preset, kUsual);
    const std::vector<double> means = slowly(input, preset, kUsual);
    std::vector<double> deviations = slowly(squared.input(), preset, kUsual);
    for (std::size_t i = 0; i < means.size(); ++i) {
      deviations[i] = std::sqrt(std::max(deviations[i] - means[i] * means[i], 0.0));
    }
    EXPECT_LT(difference(result.voxels, means), kHalfUnit);
    EXPECT_LT(difference(result.uncertainty, deviations), 4);
  }
}

TEST_P(Kernel, TakesHundredsOfAtlases) {
  const TexturedAtlas atlas({5, 4, 3}, 300);
  for (const Preset preset : kPresets) {
    EXPECT_LT(difference(run(atlas.input(), preset, kUsual).voxels,
                         slowly(atlas.input(), preset, kUsual)),
              kHalfUnit);
  }
}

TEST_P(Kernel, DefaultIgnoresTheIntensityScale) {
  TexturedAtlas atlas({14, 9, 8}, 2);
  const std::vector<double> expected = slowly(atlas.input(), Preset::kDefault, kUsual);
  for (const float factor : {2160.7F, 1e-9F}) {
    for (Volume& source : atlas.sources) {
      for (float& voxel : source.voxels) voxel *= factor;
    }
    for (float& voxel : atlas.target.voxels) voxel *= factor;
    EXPECT_LT(difference(run(atlas.input(), Preset::kDefault, kUsual).voxels, expected), kHalfUnit);
  }
}

TEST_P(Kernel, ThreadsAndSlabsChangeNoBit) {
  // Long enough for several batches on one thread, and several slabs in 0.3 MB.
  TexturedAtlas atlas({8, 20, 700}, 1);
  atlas.mask = ball_with_holes(atlas.target.grid, 1);
  for (const Preset preset : kPresets) {
    context.threads = 0;
    context.device_memory.reset();
    const SynthesisResult at_once = run(atlas.input(), preset, kUsual);
    context.threads = 1;
    context.device_memory = 0.3;
    EXPECT_EQ(run(atlas.input(), preset, kUsual).voxels, at_once.voxels);
  }
}

INSTANTIATE_TEST_SUITE_P(On, Kernel, testing::ValuesIn(engines()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace smalti
