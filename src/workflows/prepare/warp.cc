#include "workflows/prepare/warp.h"

#include <utility>

#include "workflows/prepare/cell.h"
#include "workflows/prepare/filters.h"

namespace smalti {
namespace {

// Widths of Gaussians, in units of a level's resolution.
constexpr double kStepSmoothing = 2;
constexpr double kWarpSmoothing = 0.8;
/// Gradients fainter than this, for each unit of resolution, are noise and pull little.
constexpr double kFaintGradient = 0.01;

/// The move that each voxel asks for. Where the moving image does not reach, none.
Warp pull(const Volume& fixed, const Volume& moving, const Affine& to_moving, const Warp& warp,
          double width) {
  const Grid& grid = fixed.grid;
  const Affine to_voxels = moving.grid.to_world.inverse() * to_moving;
  Volume mean(grid);
  Volume difference(grid);
  const Affine unmoved = to_voxels * grid.to_world;
  for_each_voxel({{}, grid.size}, [&](int x, int y, int z) {
    Point p;
    for (int i = 0; i < 3; ++i) {
      const auto& at = unmoved.rows[i];
      const auto& by = to_voxels.rows[i];
      p[i] = at[0] * x + at[1] * y + at[2] * z + at[3] + by[0] * warp[0](x, y, z) +
             by[1] * warp[1](x, y, z) + by[2] * warp[2](x, y, z);
    }
    const float value =
        covers(moving.grid.size, p) ? Cell(moving.view(), p).value() : fixed(x, y, z);
    mean(x, y, z) = (fixed(x, y, z) + value) / 2;
    difference(x, y, z) = fixed(x, y, z) - value;
  });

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
