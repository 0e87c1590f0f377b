// Options, windows, the noise estimate, and input that is refused.
#include "methods/synthesis/options.h"
#include "support/expect.h"
#include "synthesis/atlas.h"

namespace smalti {
namespace {

class Input : public testing::Test {
 protected:
  auto running() {
    return [this] { synthesize(input, options, context); };
  }

  TexturedAtlas atlas{{12, 10, 8}, 2};
  SynthesisInput input = atlas.input();
  SynthesisOptions options;
  Context context;
};

TEST(Windows, ShrinkAcrossThickSlices) {
  using synthesis::patch_size;
  using synthesis::search_size;
  EXPECT_EQ(search_size(9, {1, 1, 1}), (Extent{9, 9, 9}));
  EXPECT_EQ(search_size(9, {1, 1, 2.0000001}), (Extent{9, 9, 5}));
  EXPECT_EQ(search_size(9, {20, 0.9, 0.9}), (Extent{3, 9, 9}));
  EXPECT_EQ(search_size(1, {1, 1, 5}), (Extent{1, 1, 1}));
  EXPECT_EQ(patch_size(3, {1, 1, 2.0000001}), (Extent{3, 3, 3}));
  EXPECT_EQ(patch_size(3, {0.9, 5, 0.9}), (Extent{3, 1, 3}));
  EXPECT_EQ(patch_size(Window(3, 5, 7), {1, 1, 5}), (Extent{3, 5, 7}));
}

TEST_F(Input, WindowsAreOdd) {
  const OptionTable table = option_table(options);
  set_option(table, "search", "7x5x3");
  EXPECT_EQ(synthesis::search_size(options.search, {1, 1, 9}), (Extent{7, 5, 3}));
  for (const char* text : {"4", "0", "-3", "3x3", "3x4x3", "3x3x3x", "", "65"}) {
    EXPECT_THAT([&] { set_option(table, "search", text); }, Refuses("search must be odd"));
  }
  options.patch = 2;
  EXPECT_THAT(running(), Refuses("patch must be odd", "'2'"));
}

TEST_F(Input, SigmaIsEstimatedFromTheNoise) {
  Volume volume(Grid{{60, 60, 30}, {}});
  std::mt19937 random(1);
  std::normal_distribution<float> noise(0, 6);
  // A zeroed background, a ramp, and thick slices that differ widely.
  for_each_voxel({{}, {25, 60, 30}}, [&](int x, int y, int z) {
    volume(x, y, z) = static_cast<float>(100 + 2 * y + 300 * (z % 2)) + noise(random);
  });
  input = {.target = volume.view(),
           .sources = {volume.view()},
           .outputs = {volume.view()},
           .mask = {},
           .spacing = {1, 1, 5}};
  options.preset = Preset::kPaper;
  options.search = 1;
  EXPECT_NEAR(synthesize(input, options).summary.sigma.value_or(0), 6, 0.8);
  std::ranges::fill(volume.voxels, 5);
  EXPECT_THAT(running(), Refuses("give sigma"));
}

TEST_F(Input, UnmatchedLabelsAreNotAveraged) {
  for (Volume& output : atlas.outputs) {
    for (float& voxel : output.voxels) voxel = voxel > 0 ? 10 : 20;
  }
  atlas.target(5, 5, 4) = 1e6;
  options = {.preset = Preset::kPaper, .kind = OutputKind::kLabels, .sigma = 20};
  input.want_uncertainty = true;
  const SynthesisResult result = synthesize(input, options);
  EXPECT_EQ(result.summary.unmatched, 27);
  EXPECT_THAT(result.voxels, testing::Each(testing::AnyOf(10, 20)));
  EXPECT_EQ(std::ranges::count(result.uncertainty, 1), 27);
}

TEST_F(Input, NoMatchAtAllIsAnError) {
  options.preset = Preset::kPaper;
  options.sigma = 0.01;
  EXPECT_THAT(running(), Refuses("no voxel", "sigma"));
}

TEST_F(Input, SigmaNeedsThePaperPreset) {
  options.sigma = 8;
  EXPECT_THAT(running(), Refuses("sigma", "paper"));
}

TEST_F(Input, AnAtlasIsPairsOfTheTargetsSize) {
  input.sources[1].size[0] = 11;
  EXPECT_THAT(running(), Refuses("source 1", "size"));
  input.sources.pop_back();
  EXPECT_THAT(running(), Refuses("1 sources but 2 outputs"));
  input.sources.clear();
  EXPECT_THAT(running(), Refuses("atlas is empty"));
}

TEST_F(Input, VoxelsAreFinite) {
  for (const float bad : {NAN, -NAN, INFINITY, -INFINITY}) {
    atlas.outputs[1].voxels.back() = bad;
    EXPECT_THAT(running(), Refuses("output 1", "NaN or infinite"));
  }
}

TEST_F(Input, LabelsAreWholeNumbers) {
  options.kind = OutputKind::kLabels;
  EXPECT_THAT(running(), Refuses("whole numbers"));
}

TEST_F(Input, TheMaskIsNotEmpty) {
  const Mask mask(atlas.target.grid);
  input.mask = mask.view();
  EXPECT_THAT(running(), Refuses("mask is empty"));
}

TEST_F(Input, AJobCanBeCancelledPartWay) {
  std::atomic<bool> cancel = false;
  context.cancel = &cancel;
  context.progress = [&](std::string_view, double) { cancel = true; };
  EXPECT_THROW(running()(), Cancelled);
}

}  // namespace
}  // namespace smalti
