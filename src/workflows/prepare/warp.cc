#include "workflows/prepare/warp.h"

#include <cmath>
#include <utility>

#include "workflows/prepare/filters.h"
#include "workflows/prepare/kernels.h"

namespace smalti {
namespace {

// Widths of Gaussians, in units of a level's resolution.
constexpr double kStepSmoothing = 2;
constexpr double kWarpSmoothing = 0.8;
/// Gradients fainter than this, for each unit of resolution, are noise and pull little.
constexpr double kFaintGradient = 0.01;

/// The moving image at the fixed one's voxels; or the fixed one's own value, where it does not
/// reach.
Volume seen(const Volume& fixed, const Volume& moving, const Affine& to_moving, const Warp& warp) {
  const Affine to_voxels = moving.grid.to_world.inverse() * to_moving;
  const Affine unmoved = to_voxels * fixed.grid.to_world;
  const int width = fixed.grid.size[0];
  const int height = fixed.grid.size[1];
  const std::size_t area = static_cast<std::size_t>(width) * height;
  Volume result(fixed.grid);
  Points positions = zero_points(area);
  for (int z = 0; z < fixed.grid.size[2]; ++z) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto& at = unmoved.rows[axis];
      const auto step = static_cast<float>(at[0]);
      std::array<float, 3> by;
      for (int i = 0; i < 3; ++i) by[i] = static_cast<float>(to_voxels.rows[axis][i]);
      float* to = positions[axis].data();
      for (int y = 0; y < height; ++y, to += width) {
        const auto start = static_cast<float>(at[1] * y + at[2] * z + at[3]);
        const std::array moves{&warp[0](0, y, z), &warp[1](0, y, z), &warp[2](0, y, z)};
#pragma omp simd
        for (int x = 0; x < width; ++x) {
          to[x] = start + step * static_cast<float>(x) + by[0] * moves[0][x] + by[1] * moves[1][x] +
                  by[2] * moves[2][x];
        }
      }
    }
    float* values = &result(0, 0, z);
    sample(moving.view(), {.moves = &positions}, {values, area});
    const float* own = &fixed(0, 0, z);
    for (int axis = 0; axis < 3; ++axis) {
      const float half = static_cast<float>(moving.grid.size[axis]) / 2;
      const float* p = positions[axis].data();
      for (std::size_t i = 0; i < area; ++i) {
        const float within = values[i];
        const float beyond = own[i];
        values[i] = std::abs(p[i] + 0.5F - half) < half ? within : beyond;
      }
    }
  }
  return result;
}

/// The move that each voxel asks for. Where the moving image does not reach, none.
Warp pull(const Volume& fixed, const Volume& moving, const Affine& to_moving, const Warp& warp,
          double width) {
  const Grid& grid = fixed.grid;
  Volume mean(grid);
  Volume difference = seen(fixed, moving, to_moving, warp);
  for (std::size_t at = 0; at < mean.voxels.size(); ++at) {
    mean.voxels[at] = (fixed.voxels[at] + difference.voxels[at]) / 2;
    difference.voxels[at] = fixed.voxels[at] - difference.voxels[at];
  }

  Warp step{Volume(grid), Volume(grid), Volume(grid)};
  const Affine from_world = grid.to_world.inverse();
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i < 3; ++i) {
      if (from_world.rows[axis][i] == 0) continue;
      for (const int shift : {-1, 1}) {
        for_each_shifted(grid.size, axis, shift,
                         [to = step[i].voxels.data(), from = mean.voxels.data(),
                          weight = static_cast<float>(shift * from_world.rows[axis][i] / 2)](
                             auto at, auto next) { to[at] += weight * from[next]; });
      }
    }
  }
  const auto per_area = static_cast<float>(1 / (width * width));
  for (std::size_t at = 0; at < mean.voxels.size(); ++at) {
    const float error = difference.voxels[at];
    float stiffness =
        (error * error + static_cast<float>(kFaintGradient * kFaintGradient)) * per_area;
    for (const Volume& gradient : step) stiffness += gradient.voxels[at] * gradient.voxels[at];
    for (Volume& gradient : step) gradient.voxels[at] *= error / stiffness;
  }
  return step;
}

}  // namespace

Warp find_warp(const FixedImage& fixed, const Pyramid& moving, const Affine& to_moving) {
  Warp warp;
  for (const auto& [level, steps] : {std::pair{kCoarse, 30}, {kMiddle, 12}}) {
    const Volume& image = fixed.pyramid.levels[level];
    const double width = resolution(fixed.shape.radius, level);
    for (Volume& part : warp) {
      part = level == kCoarse ? Volume(image.grid)
                              : resample(part, image.grid, {}, Interpolation::kLinear);
    }
    for (int n = 0; n < steps; ++n) {
      Warp step = pull(image, moving.levels[level], to_moving, warp, width);
      for (int i = 0; i < 3; ++i) {
        const Volume smooth = blurred(std::move(step[i]), kStepSmoothing * width);
        for (std::size_t at = 0; at < smooth.voxels.size(); ++at)
          warp[i].voxels[at] += smooth.voxels[at];
        warp[i] = blurred(std::move(warp[i]), kWarpSmoothing * width);
      }
    }
  }
  return warp;
}

}  // namespace smalti
