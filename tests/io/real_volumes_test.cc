// Files that other programs wrote. The expected values are those that nibabel reads.
#include <numeric>

#include "io/volume_test_support.h"

namespace smalti {
namespace {

class RealVolumes : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder_)) GTEST_SKIP() << folder_ << " is absent";
  }
  Volume read(const char* name) const { return read_volume(folder_ / name); }

 private:
  std::filesystem::path folder_ = real_data("synthesis/formats");
};

double sum(const Volume& volume) {
  return std::accumulate(volume.voxels.begin(), volume.voxels.end(), 0.0);
}

TEST_F(RealVolumes, OneBallInEachFormat) {
  const Volume ball = read("BallBinary30x30x30.nii.gz");
  EXPECT_EQ(sum(ball), 3682296);
  expect_geometry(ball.grid, {{{-1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, 1, 0}}});
  for (const char* name : {"BallBinary30x30x30.nhdr", "BallBinary30x30x30_gz.nrrd",
                           "BallBinary30x30x30_gz_lineskip.nrrd"}) {
    const Volume other = read(name);
    EXPECT_EQ(other.voxels, ball.voxels) << name;
    EXPECT_TRUE(same_grid(other.grid, ball.grid)) << name;
  }
}

TEST_F(RealVolumes, Oblique) {
  const Volume volume = read("CT_pitch.nii.gz");
  ASSERT_EQ(volume.grid.size, (Extent{175, 248, 58}));
  EXPECT_EQ(sum(volume), 95678796);
  EXPECT_EQ(volume(87, 124, 29), 156);
  expect_geometry(volume.grid, {{{0.8125, 0, 0, -69.02076},
                                 {0, 0.77904, 0.6808, -134.3856},
                                 {0, -0.23076, 2.29834, -13.56882}}});
}

TEST_F(RealVolumes, BigEndian) {
  const Volume volume = read("anatomical.nii");
  ASSERT_EQ(volume.grid.size, (Extent{33, 41, 25}));
  EXPECT_EQ(sum(volume), 284166082);
  EXPECT_EQ(volume(16, 20, 12), 11881);
  expect_geometry(volume.grid, {{{-2, 0, 0, 32}, {0, 2, 0, -40}, {0, 0, 2, -16}}});
}

TEST_F(RealVolumes, SeriesAreRefused) {
  EXPECT_THAT([&] { read("example_nifti2.nii.gz"); }, Refuses("32 x 20 x 12 x 2", "several"));
  EXPECT_THAT([&] { read("functional.nii"); }, Refuses("17 x 21 x 3 x 20", "several"));
}

}  // namespace
}  // namespace smalti
