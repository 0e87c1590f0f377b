// Reading scans so that the order in which a file stores its voxels cannot change a result.
#pragma once

#include <filesystem>

#include "smalti/volume.h"

namespace smalti::synthesis {

/// The same voxels, stored in the order of `grid`, which has the same voxel centres.
Volume reordered(Volume volume, const Grid& grid);

/// In canonical order. Throws InputError if the volume is constant.
Volume read_scan(const std::filesystem::path& path);

/// The file's non-zero voxels, placed on `grid` by its header. Throws InputError if none lies
/// there.
Mask read_mask(const std::filesystem::path& path, const Grid& grid);

void write_mask(const std::filesystem::path& path, const Mask& mask);

/// The share of the first mask that lies within the second, on one grid.
double share_within(const Mask& part, const Mask& whole);

/// Sizes along the axes of `from`, as sizes along those of `to`, a reordering of it.
Extent along_axes(const Extent& sizes, const Grid& from, const Grid& to);

}  // namespace smalti::synthesis
