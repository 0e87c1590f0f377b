#include <gmock/gmock.h>

#include <random>

#include "core/box.h"
#include "smalti/volume.h"

namespace smalti {
namespace {

TEST(Affine, ProductAndInverseAgreeWithApplyingThem) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> value(-0.3, 0.3);
  for (int trial = 0; trial < 50; ++trial) {
    Affine a;
    Affine b;
    for (Affine* map : {&a, &b}) {
      for (auto& row : map->rows) {
        for (double& element : row) element += value(random);
      }
    }
    const Point p{value(random), value(random), value(random)};
    EXPECT_THAT((a * b)(p), testing::Pointwise(testing::DoubleNear(1e-12), a(b(p))));
    EXPECT_THAT(a.inverse()(a(p)), testing::Pointwise(testing::DoubleNear(1e-12), p));
    EXPECT_NEAR((a * b).determinant(), a.determinant() * b.determinant(), 1e-12);
  }
}

TEST(Grid, ToleranceFollowsTheVoxelSize) {
  const auto grid = [](double spacing, double origin) {
    return Grid{{40, 40, 40},
                {{{{spacing, 0, 0, origin}, {0, spacing, 0, 0}, {0, 0, spacing, 0}}}}};
  };
  EXPECT_TRUE(same_grid(grid(1, 0), grid(1, 4e-5)));
  EXPECT_FALSE(same_grid(grid(1e-4, 0), grid(1e-4, 4e-5)));
  EXPECT_FALSE(same_grid(grid(1, 0), grid(1, 0.1)));
  EXPECT_FALSE(same_grid(grid(1, 0), grid(1.005, 0)));
}

TEST(Box, BoundsAMask) {
  Mask mask(Grid{{9, 8, 7}, {}});
  const Box all{{}, mask.grid.size};
  EXPECT_TRUE(bounding_box(mask.view(), all).empty());
  mask(2, 6, 1) = mask(8, 3, 4) = 1;
  EXPECT_EQ(bounding_box(mask.view(), all).origin, (Extent{2, 3, 1}));
  EXPECT_EQ(bounding_box(mask.view(), all).size, (Extent{7, 4, 4}));
  EXPECT_EQ(bounding_box(mask.view(), {{}, {8, 8, 7}}).size, (Extent{1, 1, 1}));
}

}  // namespace
}  // namespace smalti
