#include <gmock/gmock.h>

#include <vector>

#include "core/statistics.h"
#include "prepare/heads.h"

namespace smalti {
namespace {

float typical(const Phantom& phantom, const Volume& volume, Tissue tissue) {
  std::vector<float> values;
  for (std::size_t i = 0; i < volume.voxels.size(); ++i) {
    if (phantom.labels.voxels[i] == static_cast<float>(tissue)) values.push_back(volume.voxels[i]);
  }
  return values.empty() ? NAN : median(values);
}

TEST(Phantom, TissuesLookAsTheyDoInScans) {
  const Phantom p = make_phantom(3, head_grid());
  EXPECT_NEAR(typical(p, p.ct, Tissue::kAir), -1000, 2);
  EXPECT_NEAR(typical(p, p.ct, Tissue::kSinus), -1000, 20);
  EXPECT_NEAR(typical(p, p.ct, Tissue::kBone), 1100, 400);
  EXPECT_NEAR(typical(p, p.ct, Tissue::kWhite), 30, 10);
  EXPECT_LT(typical(p, p.mr, Tissue::kBone), typical(p, p.mr, Tissue::kWhite) / 3);
  EXPECT_LT(typical(p, p.mr, Tissue::kEye), typical(p, p.mr, Tissue::kGrey));
  EXPECT_LT(typical(p, p.mr, Tissue::kGrey), typical(p, p.mr, Tissue::kWhite));
  EXPECT_GT(typical(p, p.t2, Tissue::kCsf), typical(p, p.t2, Tissue::kGrey));
  EXPECT_GT(typical(p, p.t2, Tissue::kGrey), typical(p, p.t2, Tissue::kWhite));
}

TEST(Phantom, TheSeedPicksTheShapeAndThePoseMovesIt) {
  const Pose pose{{10, -20, 30}, {5, -3, 8}};
  Grid turned = head_grid();
  turned.to_world = pose.to_world() * turned.to_world;
  const Phantom upright = posed_head(1);
  EXPECT_EQ(make_phantom(1, turned, {.pose = pose, .bias = false, .noise = false}).labels.voxels,
            upright.labels.voxels);
  EXPECT_NE(posed_head(2).head.voxels, upright.head.voxels);
}

}  // namespace
}  // namespace smalti
