#include "workflows/prepare/head_mask.h"

#include <gmock/gmock.h>

#include <random>

#include "prepare/heads.h"

namespace smalti {
namespace {

/// The voxels where the mask is wrong, and would be at each of their 26 neighbours too.
int gross_errors(const Mask& mask, const Mask& truth) {
  int errors = 0;
  for_each_voxel({{}, mask.grid.size}, [&](int x, int y, int z) {
    bool excused = false;
    for_each_voxel(Box{{x, y, z}, {1, 1, 1}}.grown({1, 1, 1}).clipped(mask.grid.size),
                   [&](int u, int v, int w) { excused |= truth(u, v, w) == mask(x, y, z); });
    errors += excused ? 0 : 1;
  });
  return errors;
}

// Closing fills in a few voxels in the creases beside the nose and under the chin.
constexpr int kFewErrors = 20;

TEST(HeadMask, HugsTheHeadInEveryModality) {
  for (const unsigned seed : {1, 2}) {
    const Phantom phantom = make_phantom(seed, head_grid());
    for (const Volume* volume : {&phantom.mr, &phantom.t2, &phantom.ct}) {
      EXPECT_LT(gross_errors(head_mask(*volume), phantom.head), kFewErrors);
    }
  }
}

TEST(HeadMask, FindsTheHeadInHeavyNoise) {
  Phantom phantom = posed_head(1);
  std::mt19937 random(1);
  std::normal_distribution<float> noise(0, 100);
  for (float& voxel : phantom.mr.voxels) voxel = std::hypot(voxel + noise(random), noise(random));
  const auto inside = [](const Mask& mask) {
    return static_cast<double>(std::ranges::count(mask.voxels, 1));
  };
  EXPECT_NEAR(inside(head_mask(phantom.mr)) / inside(phantom.head), 1, 0.15);
}

TEST(HeadMask, DropsACouchAndPaddingFromACt) {
  Phantom phantom = posed_head(1);
  for_each_voxel({{2, 1, 0}, {56, 2, 56}}, [&](int x, int y, int z) { phantom.ct(x, y, z) = 200; });
  for_each_voxel({{}, {3, 68, 56}}, [&](int x, int y, int z) { phantom.ct(x, y, z) = -3024; });
  EXPECT_LT(gross_errors(head_mask(phantom.ct), phantom.head), kFewErrors);
}

TEST(HeadMask, TakesThickSlicesWithZeroPaddingAndABlankSlice) {
  Phantom phantom = make_phantom(2, centred_grid({96, 80, 14}, {3, 3, 7}));
  for_each_voxel({{}, phantom.mr.grid.size}, [&](int x, int y, int z) {
    if (x < 16 || x >= 80 || z == 12) phantom.mr(x, y, z) = 0;
  });
  EXPECT_LT(gross_errors(head_mask(phantom.mr), phantom.head), kFewErrors);
}

TEST(HeadMask, FollowsASkullStrippedBrain) {
  const Phantom phantom = posed_head(1);
  Volume stripped(head_grid());
  Mask brain(head_grid());
  for (std::size_t i = 0; i < brain.voxels.size(); ++i) {
    const auto tissue = static_cast<Tissue>(phantom.labels.voxels[i]);
    brain.voxels[i] = tissue >= Tissue::kCsf && tissue <= Tissue::kWhite;
    if (brain.voxels[i] != 0) stripped.voxels[i] = phantom.mr.voxels[i] - 250;
  }
  ASSERT_LT(std::ranges::min(stripped.voxels), 0);
  EXPECT_LT(gross_errors(head_mask(stripped), brain), kFewErrors);
}

TEST(HeadMask, IsWholeForACropWithoutAir) {
  const Phantom crop = make_phantom(1, centred_grid({36, 50, 36}, {1, 1, 1}));
  EXPECT_THAT(head_mask(crop.mr).voxels, testing::Each(1));
  EXPECT_THAT(head_mask(crop.t2).voxels, testing::Each(1));
}

}  // namespace
}  // namespace smalti
