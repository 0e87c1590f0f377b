#include "workflows/prepare/registration.h"

#include <gmock/gmock.h>

#include <random>
#include <utility>

#include "prepare/heads.h"
#include "workflows/prepare/head_mask.h"

namespace smalti {
namespace {

Volume noise() {
  Volume volume(head_grid());
  std::mt19937 random(1);
  for (float& value : volume.voxels) value = static_cast<float>(random() % 1000);
  return volume;
}

auto Aligns(const Affine& truth, double millimetres) {
  const auto error = [truth](const Registration& result) { return gap(result.to_moving, truth); };
  return testing::AllOf(testing::Field("failure", &Registration::failure, std::nullopt),
                        testing::ResultOf("error", error, testing::Lt(millimetres)));
}

auto FailsFor(const char* reason) {
  return testing::Field(&Registration::failure, testing::Optional(testing::HasSubstr(reason)));
}

struct Aligning : testing::Test {
  Registration align(const Volume& moving, Model model = Model::kAffine) const {
    return target.align(moving, head_mask(moving), model);
  }

  Phantom head = posed_head(1);
  Mask mask = head_mask(head.mr);
  RegistrationTarget target{head.mr, mask};
  Affine elsewhere = Pose{{8, -5, 12}, {250, -400, 130}}.to_world();
};

TEST_F(Aligning, RecoversAPoseWhateverTheOrigin) {
  for (const Pose& pose : {Pose{{25, 0, 0}, {0, 4, -9}}, Pose{{-18, 12, -28}, {6, -3, 2}}}) {
    const Registration result = align(moved(posed_head(1, pose).mr, elsewhere), Model::kRigid);
    EXPECT_THAT(result, Aligns(elsewhere * pose.to_world(), 0.7));
    EXPECT_NEAR(result.to_moving.determinant(), 1, 1e-9);
  }
}

TEST_F(Aligning, AWarpUndoesMostOfABend) {
  const Grid& grid = head.mr.grid;
  Warp bend{Volume(grid), Volume(grid), Volume(grid)};
  for_each_voxel({{}, grid.size}, [&](int x, int y, int z) {
    bend[0](x, y, z) = 5 * std::sin(static_cast<float>(y) / 7);
    bend[2](x, y, z) = 4 * std::cos(static_cast<float>(x) / 6);
  });
  const Volume bent = moved(resample(head.mr, grid, bend, {}, Interpolation::kLinear), elsewhere);
  const Registration fit = align(bent, Model::kWarped);
  const auto error = [&](const Volume& aligned) {
    double sum = 0;
    for (std::size_t i = 0; i < aligned.voxels.size(); ++i) {
      sum += std::pow(aligned.voxels[i] - head.mr.voxels[i], 2) * mask.voxels[i];
    }
    return sum;
  };
  EXPECT_LT(
      error(resample(bent, grid, fit.warp.value_or(bend), fit.to_moving, Interpolation::kLinear)),
      0.5 * error(resample(bent, grid, fit.to_moving, Interpolation::kLinear)));
}

TEST_F(Aligning, AConstantWarpIsAShift) {
  const Grid coarse = centred_grid({5, 4, 3}, {30, 40, 50});
  const Warp warp{Volume(coarse, 2), Volume(coarse, -7), Volume(coarse, 4.5)};
  const Affine turn = Pose{{10, -20, 5}, {1, 2, 3}}.to_world();
  const Affine shift = Pose{{}, {2, -7, 4.5}}.to_world();
  EXPECT_THAT(resample(head.mr, head.mr.grid, warp, turn, Interpolation::kLinear).voxels,
              testing::Pointwise(
                  testing::FloatNear(0.1F),
                  resample(head.mr, head.mr.grid, turn * shift, Interpolation::kLinear).voxels));
}

TEST_F(Aligning, RecoversStretchAndShear) {
  const Affine warp{{{{1.12, 0.05, 0, 3}, {0, 0.9, -0.06, -20}, {0.03, 0, 1.08, 9}}}};
  EXPECT_THAT(align(moved(head.mr, warp)), Aligns(warp, 0.5));
}

TEST_F(Aligning, RecoversAHeadThatIsUpsideDownOrBackToFront) {
  for (const Point& degrees : {Point{0, 175, 0}, Point{10, 0, 180}}) {
    const Affine over = Pose{degrees, {}}.to_world();
    EXPECT_THAT(align(moved(head.mr, over)), Aligns(over, 0.5));
  }
}

TEST_F(Aligning, PlacesASlabOfAnotherSubjectWithoutCollapsingIt) {
  const Volume other = moved(posed_head(2).mr, elsewhere);
  const Affine whole = align(other).to_moving;
  // Heads differ in size by up to 12%.
  EXPECT_LT(gap(whole, elsewhere), 9);
  const Volume slab = part(other, {{0, 0, 26}, {60, 68, 18}});
  EXPECT_THAT(align(slab), Aligns(whole, 4));
  EXPECT_THAT(
      RegistrationTarget(slab, head_mask(slab)).align(head.mr, mask, Model::kAffine).failure,
      std::nullopt);
}

TEST_F(Aligning, IsNotDrawnByALesion) {
  const Pose pose{{10, 0, -10}, {3, 3, 0}};
  Volume ill = posed_head(1, pose).mr;
  for_each_voxel({{33, 26, 30}, {12, 16, 12}}, [&](int x, int y, int z) { ill(x, y, z) = 1600; });
  EXPECT_THAT(align(ill), Aligns(pose.to_world(), 1.5));
}

TEST_F(Aligning, SaysWhyItFailed) {
  EXPECT_THAT(align(noise()), FailsFor("chance"));
  EXPECT_THAT(align(Volume(head_grid(), 7)), FailsFor("blank"));
  EXPECT_THAT(target.align(head.mr, Mask(head_grid()), Model::kAffine), FailsFor("blank"));
  EXPECT_THAT(align(part(head.mr, {{24, 26, 28}, {12, 14, 12}})), FailsFor("times as wide"));
  const Affine wrong_slices{{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 0.55, 0}}}};
  EXPECT_THAT(align(moved(head.mr, wrong_slices)), FailsFor("implausible scale"));
  EXPECT_THAT(align_contrasts(head.mr, mask, noise()), FailsFor("chance"));
}

TEST_F(Aligning, RefusesAnotherBodyPart) {
  // Two thighs, side by side.
  Volume legs = scaled(noise(), 0.05F);
  for_each_voxel({{}, legs.grid.size}, [&](int x, int y, int z) {
    const double radius = std::hypot(std::abs(x - 29.5) - 15, y - 33.5);
    if (radius > 3 && radius < 14) legs(x, y, z) += radius < 12 ? 500 : 1000;
  });
  EXPECT_NE(align(legs).failure, std::nullopt);
}

TEST_F(Aligning, ResemblanceTellsAnotherSequence) {
  const Phantom other = make_phantom(2, head_grid());
  EXPECT_GT(align(other.mr).resemblance, 2 * kLeastResemblance);
  EXPECT_LT(align(other.t2).resemblance, kLeastResemblance);
  EXPECT_LT(align(other.ct).resemblance, kLeastResemblance);
}

TEST_F(Aligning, ContrastsKeepHeadersThatAreRight) {
  const Phantom thick = make_phantom(1, centred_grid({70, 80, 24}, {3, 3, 6}), {.pose = Pose()});
  for (const Volume* output : {&std::as_const(head).ct, &std::as_const(head).t2, &thick.ct}) {
    EXPECT_THAT(align_contrasts(head.mr, mask, *output), Aligns({}, 1e-12));
  }
}

TEST_F(Aligning, ContrastsMendHeadersThatAreWrong) {
  const Pose slight{{2, -1, 1}, {1.5, -1, 1}};
  const Phantom again = posed_head(1, slight);
  EXPECT_THAT(align_contrasts(head.mr, mask, again.ct), Aligns(slight.to_world(), 0.5));
  EXPECT_THAT(align_contrasts(head.mr, mask, again.t2), Aligns(slight.to_world(), 0.5));
  EXPECT_THAT(align_contrasts(head.mr, mask, moved(again.ct, elsewhere)),
              Aligns(elsewhere * slight.to_world(), 0.5));
}

}  // namespace
}  // namespace smalti
