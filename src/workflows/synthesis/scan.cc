#include "workflows/synthesis/scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "smalti/error.h"
#include "smalti/volume_file.h"
#include "workflows/prepare/resample.h"

namespace smalti::synthesis {

Volume reordered(Volume volume, const Grid& grid) {
  if (!same_grid(volume.grid, grid)) return resample(volume, grid, {}, Interpolation::kNearest);
  volume.grid = grid;
  return volume;
}

Volume read_scan(const std::filesystem::path& path) {
  Volume volume = read_volume(path);
  if (std::ranges::adjacent_find(volume.voxels, std::not_equal_to()) == volume.voxels.end()) {
    throw InputError(fmt::format("{}: the volume is constant: every voxel is {}", path.string(),
                                 volume.voxels[0]));
  }
  const Grid grid = canonical(volume.grid);
  return reordered(std::move(volume), grid);
}

Mask read_mask(const std::filesystem::path& path, const Grid& grid) {
  const Volume volume = read_volume(path);
  Mask stored(volume.grid);
  std::ranges::transform(volume.voxels, stored.voxels.begin(), [](float v) { return v != 0; });
  Mask mask = resample(stored, grid, {});
  if (bounding_box(mask.view(), {{}, grid.size}).empty()) {
    throw InputError(path.string() + ": the mask is empty, or lies outside the scan");
  }
  return mask;
}

void write_mask(const std::filesystem::path& path, const Mask& mask) {
  Volume volume(mask.grid);
  std::ranges::copy(mask.voxels, volume.voxels.begin());
  write_volume(path, volume, VoxelType::kUint8);
}

double share_within(const Mask& part, const Mask& whole) {
  std::size_t all = 0;
  std::size_t within = 0;
  for (std::size_t i = 0; i < part.voxels.size(); ++i) {
    all += part.voxels[i] != 0;
    within += (part.voxels[i] != 0) & (whole.voxels[i] != 0);
  }
  return static_cast<double>(within) / static_cast<double>(std::max<std::size_t>(all, 1));
}

Extent along_axes(const Extent& sizes, const Grid& from, const Grid& to) {
  const Affine map = to.to_world.inverse() * from.to_world;
  Extent result{};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      if (std::abs(map.rows[i][j]) > 0.5) result[i] = sizes[j];
    }
  }
  return result;
}

}  // namespace smalti::synthesis
