// What every step of the preparation promises, tested on the steps in a row.
#include <gmock/gmock.h>

#include "core/execution.h"
#include "prepare/heads.h"
#include "workflows/prepare/bias_field.h"
#include "workflows/prepare/head_mask.h"
#include "workflows/prepare/registration.h"

namespace smalti {
namespace {

struct Prepared {
  Prepared() = default;
  Prepared(const Volume& target, Volume source, const Volume& output) : mask(head_mask(source)) {
    correct_bias(source, mask);
    between =
        RegistrationTarget(target, head_mask(target)).align(source, mask, Model::kAffine).to_moving;
    within = align_contrasts(source, mask, output).to_moving;
    aligned = resample(source, target.grid, between, Interpolation::kLinear);
  }

  Mask mask;
  Affine between;
  Affine within;
  Volume aligned;
};

Prepared prepare_phantom(float scale) {
  return {posed_head(1).mr, scaled(posed_head(2).mr, scale), posed_head(2, {{3, 0, 4}, {}}).ct};
}

TEST(Preparation, DoesNotDependOnThreads) {
  Context one;
  one.threads = 1;
  Prepared alone;
  run_job(one, [&] { alone = prepare_phantom(1); });
  parallel_for(2, [&](std::size_t) {
    const Prepared shared = prepare_phantom(1);
    EXPECT_EQ(shared.mask.voxels, alone.mask.voxels);
    EXPECT_EQ(shared.within.rows, alone.within.rows);
    EXPECT_EQ(shared.aligned.voxels, alone.aligned.voxels);
  });
}

TEST(Preparation, DoesNotDependOnTheIntensityScale) {
  const Prepared plain = prepare_phantom(1);
  for (const float scale : {1e-3F, 551.7F}) {
    const Prepared other = prepare_phantom(scale);
    EXPECT_EQ(other.mask.voxels, plain.mask.voxels);
    EXPECT_LT(gap(other.between, plain.between), 0.05);
    EXPECT_LT(gap(other.within, plain.within), 0.05);
  }
}

TEST(Preparation, AlignsSingleSlicesInTheirPlane) {
  const Grid slice = centred_grid({100, 110, 1}, {2, 2, 5});
  const Pose pose{{0, 0, 10}, {4, -3, 0}};
  const Prepared result(make_phantom(1, slice, {.pose = Pose()}).mr,
                        make_phantom(1, slice, {.pose = pose}).mr, Volume(slice));
  EXPECT_LT(gap(result.between, pose.to_world()), 1);
}

TEST(Preparation, GivesFiniteResultsForTinyAndFlatVolumes) {
  const Volume head = make_phantom(1, centred_grid({20, 22, 20}, {10, 10, 10})).mr;
  std::vector<Volume> volumes{Volume(head.grid), Volume(head.grid, -5)};
  for (const Extent& size : {Extent{1, 1, 1}, {2, 2, 2}, {1, 40, 40}, {50, 1, 1}, {5, 3, 7}}) {
    volumes.push_back(make_phantom(1, centred_grid(size, {5, 4, 6})).mr);
  }
  for (const Volume& odd : volumes) {
    for (const Prepared& result : {Prepared(odd, odd, odd), {head, odd, head}, {odd, head, odd}}) {
      EXPECT_GT(result.between.determinant(), 0);
      EXPECT_NEAR(result.within.determinant(), 1, 1e-9);
      EXPECT_TRUE(
          std::ranges::all_of(result.aligned.voxels, [](float v) { return std::isfinite(v); }));
    }
  }
}

}  // namespace
}  // namespace smalti
