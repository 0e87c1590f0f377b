#include "workflows/prepare/pyramid.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "core/box.h"
#include "core/statistics.h"
#include "workflows/prepare/filters.h"
#include "workflows/prepare/resample.h"

namespace smalti {
namespace {

/// The edge, in millimetres, of cubes that would divide the grid into this many.
double spacing_for(const Grid& grid, double count) {
  const double voxel = std::abs(grid.to_world.determinant());
  return std::cbrt(voxel * static_cast<double>(voxel_count(grid.size)) / count);
}

/// The mask's box, with a margin of air where the subject tapers to an end. Where it is cut off,
/// what lies beyond is unknown, and blank slices there must not pass for air.
Box field_of_view(const Mask& mask, double margin) {
  const Box tight = bounding_box(mask.view(), {{}, mask.grid.size});
  if (tight.empty()) return tight;
  constexpr double kCutShare = 0.2;
  const Extent reach = voxels_in(mask.grid, margin, mask.grid.size);
  Box box = tight;
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const bool upper = face % 2 == 1;
    Box slice = tight;
    slice.size[axis] = 1;
    if (upper) slice.origin[axis] = tight.end(axis) - 1;
    double area = 0;
    for_each_voxel(slice, [&](int x, int y, int z) { area += mask(x, y, z) != 0; });
    if (area > kCutShare * static_cast<double>(voxel_count(slice.size))) continue;
    box.size[axis] += reach[axis];
    if (!upper) box.origin[axis] -= reach[axis];
  }
  return box.clipped(mask.grid.size);
}

/// Maps the air to 0 and all but the brightest of the subject to 1. False if the volume is flat.
bool normalise(Volume& volume, const Mask& mask) {
  std::vector<float> inside;
  std::vector<float> outside;
  const std::size_t stride = sampling_stride(volume);
  for (std::size_t i = 0; i < volume.voxels.size(); i += stride) {
    (mask.voxels[i] != 0 ? inside : outside).push_back(volume.voxels[i]);
  }
  if (inside.empty()) return false;
  const float high = quantile(inside, 0.99);
  float low = quantile(inside, 0.005);
  if (!outside.empty()) low = std::min(low, quantile(outside, 0.75));
  if (!(high > low)) return false;
  for (float& value : volume.voxels) value = std::clamp((value - low) / (high - low), 0.0F, 1.0F);
  return true;
}

/// Gives every neighbourhood of this width nearly the same mean and contrast, so that shading,
/// lesions and bright fat do not outweigh the shapes. A part of the plain value stays, to tell
/// air from tissue.
void equalise(Volume& volume, double width) {
  constexpr float kNoise = 0.05F;  // Fainter contrast is not amplified.
  constexpr float kContrast = 0.2F;
  constexpr float kPlainShare = 0.3F;
  const Volume mean = blurred(volume, width);
  Volume variance(volume.grid);
  for (std::size_t i = 0; i < mean.voxels.size(); ++i) {
    const float detail = volume.voxels[i] - mean.voxels[i];
    variance.voxels[i] = detail * detail + kNoise * kNoise;
  }
  variance = blurred(std::move(variance), width);
  for (std::size_t i = 0; i < mean.voxels.size(); ++i) {
    float& value = volume.voxels[i];
    const float detail = (value - mean.voxels[i]) / std::sqrt(variance.voxels[i]);
    value = std::clamp(0.5F + kContrast * detail + kPlainShare * (value - 0.5F), 0.0F, 1.0F);
  }
}

}  // namespace

Shape shape_of(const Mask& mask) {
  constexpr double kSamples = 100000;
  const Extent& size = mask.grid.size;
  const double voxel = std::abs(mask.grid.to_world.determinant());
  const Extent stride = voxels_in(mask.grid, spacing_for(mask.grid, kSamples), size);
  double count = 0;
  Point sum{};
  double squares = 0;
  for (int z = 0; z < size[2]; z += stride[2]) {
    for (int y = 0; y < size[1]; y += stride[1]) {
      for (int x = 0; x < size[0]; x += stride[0]) {
        if (mask(x, y, z) == 0) continue;
        const Point p = mask.grid.to_world({1.0 * x, 1.0 * y, 1.0 * z});
        ++count;
        for (int i = 0; i < 3; ++i) {
          sum[i] += p[i];
          squares += p[i] * p[i];
        }
      }
    }
  }
  Shape shape{.volume = count * voxel * static_cast<double>(voxel_count(stride))};
  count = std::max(count, 1.0);
  squares /= count;
  for (int i = 0; i < 3; ++i) {
    shape.centre[i] = sum[i] / count;
    squares -= shape.centre[i] * shape.centre[i];
  }
  shape.radius = std::max(std::sqrt(std::max(squares, 0.0)), std::cbrt(voxel));
  return shape;
}

double resolution(double radius, Level level) { return radius / (9 << level); }

Pyramid::Pyramid(const Volume& volume, const Mask& mask, double radius, Contrasts contrasts) {
  const Box box = field_of_view(mask, 2 * resolution(radius, kCoarse));
  if (box.empty()) return;
  // More voxels than this cost time, and tell the samples nothing more.
  constexpr double kMostVoxels = 1e6;
  const double finest = spacing_for(cropped(volume.grid, box), kMostVoxels);
  Volume fine = shrunk(volume, box, std::max(resolution(radius, kFine), finest));
  if (!normalise(fine, resample(mask, fine.grid, {}))) return;
  const auto level_from = [&](const Volume& finer, Level level) {
    const double width = resolution(radius, level);
    return blurred(shrunk(finer, width), width / 2);
  };
  levels[kMiddle] = level_from(fine, kMiddle);
  levels[kCoarse] = level_from(levels[kMiddle], kCoarse);
  levels[kFine] = blurred(std::move(fine), resolution(radius, kFine) / 2);
  plain = levels[kMiddle];
  if (contrasts == Contrasts::kSame) {
    for (const Level level : {kCoarse, kMiddle, kFine}) {
      equalise(levels[level], 2.5 * resolution(radius, level));
    }
  }
  inside = resample(mask, levels[kMiddle].grid, {});
}

MovingImage MovingImage::moved(const Affine& move) const {
  MovingImage image = *this;
  image.shape.centre = move(shape.centre);
  Pyramid& all = image.pyramid;
  for (Volume& level : all.levels) level.grid.to_world = move * level.grid.to_world;
  all.plain.grid = all.inside.grid = all.levels[kMiddle].grid;
  return image;
}

}  // namespace smalti
