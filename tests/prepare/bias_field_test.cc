#include "workflows/prepare/bias_field.h"

#include <gmock/gmock.h>

#include "prepare/heads.h"
#include "prepare/itk_n4.h"

namespace smalti {
namespace {

/// The logarithm of a / b over a mask.
struct LogRatio {
  LogRatio(const Volume& a, const Volume& b, const Mask& mask) {
    double count = 0;
    for (std::size_t i = 0; i < mask.voxels.size(); ++i) {
      if (mask.voxels[i] == 0) continue;
      const double value = std::log(a.voxels[i] / b.voxels[i]);
      ++count;
      mean += value;
      spread += value * value;
    }
    mean /= count;
    spread = std::sqrt(spread / count - mean * mean);
  }

  double mean = 0;
  double spread = 0;
};

Mask bright(const Volume& volume) {
  Mask mask(volume.grid);
  std::ranges::transform(volume.voxels, mask.voxels.begin(), [](float v) { return v > 300; });
  return mask;
}

Volume corrected(Volume volume, const Mask& mask) {
  correct_bias(volume, mask);
  return volume;
}

TEST(BiasField, RemovesMostOfTheBiasAndKeepsTheLevel) {
  const Grid grid = centred_grid({80, 92, 76}, {2.5, 2.5, 2.5});
  const Phantom biased = make_phantom(1, grid);
  const Volume clean = make_phantom(1, grid, {.pose = {}, .bias = false}).mr;
  const Mask tissue = bright(clean);
  const Volume result = corrected(biased.mr, biased.head);
  EXPECT_LT(LogRatio(result, clean, tissue).spread, LogRatio(biased.mr, clean, tissue).spread / 2);
  EXPECT_NEAR(LogRatio(result, biased.mr, tissue).mean, 0, 0.02);
}

TEST(BiasField, SparesTheAnatomyOfASmallCrop) {
  const Phantom crop =
      make_phantom(1, centred_grid({36, 50, 36}, {1, 1, 1}), {.pose = {}, .bias = false});
  EXPECT_LT(LogRatio(corrected(crop.mr, crop.head), crop.mr, bright(crop.mr)).spread, 0.02);
}

TEST(BiasField, AgreesWithItk) {
  // ITK's knots span the grid, and ours the mask's box, so both are made 200 mm wide.
  Volume volume = make_phantom(2, centred_grid({21, 21, 21}, {10, 10, 10})).mr;
  volume.voxels.front() = volume.voxels.back() = 500;
  const Mask mask = bright(volume);
  const Volume reference = itk_n4(volume, mask, 150, 40);
  EXPECT_GT(LogRatio(reference, volume, mask).spread, 0.03);
  EXPECT_LT(LogRatio(reference, corrected(volume, mask), mask).spread, 0.001);
}

TEST(BiasField, IgnoresVoxelsThatAreNotPositive) {
  Phantom phantom = posed_head(1);
  Mask without = phantom.head;
  for_each_voxel({{24, 24, 24}, {10, 10, 10}}, [&](int x, int y, int z) {
    phantom.mr(x, y, z) = static_cast<float>(-50 * (x % 2));
    without(x, y, z) = 0;
  });
  EXPECT_EQ(corrected(phantom.mr, phantom.head).voxels, corrected(phantom.mr, without).voxels);
}

}  // namespace
}  // namespace smalti
