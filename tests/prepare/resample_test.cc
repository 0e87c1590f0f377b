#include <gmock/gmock.h>

#include <map>
#include <random>

#include "prepare/heads.h"
#include "support/targets.h"
#include "workflows/prepare/filters.h"
#include "workflows/prepare/kernels.h"

namespace smalti {
namespace {

/// Labels from 0 to 3 on an oblique, sheared grid with thick slices.
Volume random_labels(const Extent& size) {
  Grid grid = centred_grid(size, {1.1, 0.9, 3});
  grid.to_world.rows[1][2] = 0.7;
  grid.to_world = Pose{{12, -7, 21}, {0.3, 0.2, -0.6}}.to_world() * grid.to_world;
  Volume volume(grid);
  std::mt19937 random(1);
  for (float& value : volume.voxels) value = static_cast<float>(random() % 4);
  return volume;
}

/// What each mode should give at a position in voxels, from a sum over the whole volume.
struct Expected {
  Expected(const Volume& volume, Point p) {
    for (int i = 0; i < 3; ++i) {
      inside =
          inside && std::abs(p[i] - (volume.grid.size[i] - 1) / 2.0) < volume.grid.size[i] / 2.0;
      p[i] = std::clamp(p[i], 0.0, volume.grid.size[i] - 1.0);
    }
    const auto tent = [](double t) { return std::max(1 - std::abs(t), 0.0); };
    std::map<float, double> votes;
    double heaviest = 0;
    for_each_voxel({{}, volume.grid.size}, [&](int x, int y, int z) {
      const double weight = tent(x - p[0]) * tent(y - p[1]) * tent(z - p[2]);
      linear += weight * volume(x, y, z);
      votes[volume(x, y, z)] += weight;
      if (weight > heaviest) nearest = volume(x, y, z);
      heaviest = std::max(heaviest, weight);
    });
    label = std::ranges::max_element(votes, {}, [](auto& vote) { return vote.second; })->first;
  }

  bool inside = true;
  double linear = 0;
  float nearest = 0;
  float label = 0;
};

TEST(Resample, AWarpMovesEachVoxelByItsOwnInterpolatedValue) {
  const Volume volume = random_labels({7, 8, 4});
  const Grid onto = centred_grid({19, 5, 3}, {0.45, 1.2, 1.9});
  const Affine map = Pose{{-9, 14, 5}, {0.4, -0.7, 0.2}}.to_world();
  // Rows that follow the warp's, and reach past its ends; and rows that do not.
  for (const Grid& coarse : {centred_grid({4, 3, 2}, {1.7, 2, 3}), volume.grid}) {
    std::mt19937 random(2);
    Warp warp{Volume(coarse), Volume(coarse), Volume(coarse)};
    for (Volume& part : warp) {
      for (float& move : part.voxels) move = std::uniform_real_distribution<float>(-2, 2)(random);
    }
    const Volume result = resample(volume, onto, warp, map, Interpolation::kLinear);
    for_each_voxel({{}, onto.size}, [&](int x, int y, int z) {
      Point world = onto.to_world({1.0 * x, 1.0 * y, 1.0 * z});
      const Point in_warp = coarse.to_world.inverse()(world);
      for (int i = 0; i < 3; ++i) world[i] += Expected(warp[i], in_warp).linear;
      EXPECT_NEAR(result(x, y, z),
                  Expected(volume, volume.grid.to_world.inverse()(map(world))).linear, 1e-4);
    });
  }
}

TEST(Blur, AgreesWithASumOverRepeatedEdges) {
  const Volume volume = random_labels({19, 7, 3});
  constexpr double kSigma = 1.5;
  std::vector<Volume> results;
  on_every_target([&] { results.push_back(blurred(volume, kSigma)); });
  const Point spacing = volume.grid.spacing();
  const Extent& size = volume.grid.size;
  Extent reach;
  for (int i = 0; i < 3; ++i) reach[i] = static_cast<int>(2.7 * kSigma / spacing[i]);
  for_each_voxel({{}, size}, [&](int x, int y, int z) {
    double sum = 0;
    double total = 0;
    for_each_voxel(Box{{}, {1, 1, 1}}.grown(reach), [&](int i, int j, int k) {
      const double away = std::hypot(i * spacing[0], j * spacing[1], k * spacing[2]) / kSigma;
      const double weight = std::exp(-away * away / 2);
      total += weight;
      sum += weight * volume(std::clamp(x + i, 0, size[0] - 1), std::clamp(y + j, 0, size[1] - 1),
                             std::clamp(z + k, 0, size[2] - 1));
    });
    for (const Volume& result : results) EXPECT_NEAR(result(x, y, z), sum / total, 1e-5);
  });
}

TEST(Resample, AgreesWithASumOverEveryVoxel) {
  const Grid onto = centred_grid({11, 9, 7}, {0.9, 1.2, 1.9});
  const Affine map = Pose{{-9, 14, 5}, {0.4, -0.7, 0.2}}.to_world();
  for (const Extent& size : {Extent{7, 8, 4}, {6, 5, 1}, {1, 2, 3}, {1, 1, 1}}) {
    const Volume volume = random_labels(size);
    const Volume linear = resample(volume, onto, map, Interpolation::kLinear);
    const Volume nearest = resample(volume, onto, map, Interpolation::kNearest);
    const Volume label = resample(volume, onto, map, Interpolation::kLabel);
    const Mask mask = resample(Mask(volume.grid, 1), onto, map);
    EXPECT_EQ(field_of(volume.grid, onto, map).voxels, mask.voxels);
    for_each_voxel({{}, onto.size}, [&](int x, int y, int z) {
      const Point world = map(onto.to_world({1.0 * x, 1.0 * y, 1.0 * z}));
      const Expected expected(volume, volume.grid.to_world.inverse()(world));
      EXPECT_NEAR(linear(x, y, z), expected.linear, 1e-5);
      EXPECT_EQ(nearest(x, y, z), expected.nearest);
      EXPECT_EQ(label(x, y, z), expected.label);
      EXPECT_EQ(mask(x, y, z) != 0, expected.inside);
    });
  }
}

TEST(Resample, RowsOfAnEnlargedVolumeAgreeWithASumOverEveryVoxel) {
  Volume volume = random_labels({4, 3, 2});
  volume.grid = centred_grid(volume.grid.size, {3, 2.5, 2});
  const Grid onto = centred_grid({21, 9, 5}, {0.7, 1.1, 0.9});
  on_every_target([&] {
    Volume rows(onto, NAN);
    for_each_row(volume, onto, [&](std::span<const float> row, int y, int z) {
      std::ranges::copy(row, &rows(0, y, z));
    });
    for_each_voxel({{}, onto.size}, [&](int x, int y, int z) {
      const Point p = volume.grid.to_world.inverse()(onto.to_world({1.0 * x, 1.0 * y, 1.0 * z}));
      EXPECT_NEAR(rows(x, y, z), Expected(volume, p).linear, 1e-5);
    });
  });
}

TEST(Sample, GivesValuesAndSlopesAlongAnyPath) {
  constexpr std::size_t kCount = 147;
  std::mt19937 random(3);
  Points moves = zero_points(kCount);
  for (std::vector<float>& along : moves) {
    // Eighths, and a start between them, keep every position off the cells' faces.
    for (float& move : along) move = static_cast<float>(random() % 48) / 8 - 1;
  }
  const Path path{{0.06, 0.06, 0.06}, {}, &moves};
  for (const Extent& size : {Extent{5, 4, 3}, {1, 4, 2}, {3, 1, 1}}) {
    const Volume volume = random_labels(size);
    on_every_target([&] {
      std::vector<float> values(kCount);
      Points gradients = zero_points(kCount);
      sample(volume.view(), path, values, &gradients);
      for (std::size_t i = 0; i < kCount; ++i) {
        const double value = Expected(volume, path[i]).linear;
        EXPECT_NEAR(values[i], value, 1e-5);
        for (int axis = 0; axis < 3; ++axis) {
          Point further = path[i];
          further[axis] += 0.01;
          EXPECT_NEAR(gradients[axis][i], (Expected(volume, further).linear - value) / 0.01, 1e-4);
        }
      }
    });
  }
}

TEST(Resample, CopiesExactlyDespiteRoundingInAHeader) {
  const Volume volume = random_labels({7, 8, 4});
  const Box box{{2, 1, 1}, {4, 5, 2}};
  const Volume copy = resample(volume, cropped(volume.grid, box),
                               Pose{.shift = {4e-5, 0, 0}}.to_world(), Interpolation::kLinear);
  for_each_voxel({{}, box.size}, [&](int x, int y, int z) {
    EXPECT_EQ(copy(x, y, z), volume(x + 2, y + 1, z + 1));
  });
}

TEST(Canonical, UndoesEveryStorageOrder) {
  const Volume volume = random_labels({7, 8, 4});
  Extent order{0, 1, 2};
  do {
    for (int flips = 0; flips < 8; ++flips) {
      Grid grid;
      Affine to_old{{}};
      for (int i = 0; i < 3; ++i) {
        const int flip = flips >> i & 1;
        grid.size[i] = volume.grid.size[order[i]];
        to_old.rows[order[i]][i] = 1 - 2 * flip;
        to_old.rows[order[i]][3] = flip * (grid.size[i] - 1);
      }
      grid.to_world = volume.grid.to_world * to_old;
      const Volume stored = resample(volume, grid, {}, Interpolation::kLinear);
      EXPECT_TRUE(same_grid(canonical(grid), volume.grid));
      EXPECT_EQ(resample(stored, canonical(grid), {}, Interpolation::kLinear).voxels,
                volume.voxels);
    }
  } while (std::next_permutation(order.begin(), order.end()));
}

}  // namespace
}  // namespace smalti
