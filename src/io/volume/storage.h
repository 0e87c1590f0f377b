// Memory for a volume that is about to be read.
#pragma once

#include <sys/mman.h>

#include <span>

#include "core/execution.h"
#include "smalti/volume.h"

namespace smalti {

/// Makes room for the voxels but adds none, so that memory is touched only as they are appended.
/// Returns the huge pages within it.
inline std::span<char> reserve_voxels(Volume& volume, const Grid& grid) {
  volume.grid = grid;
  volume.voxels.reserve(voxel_count(grid.size));
  return prefer_huge_pages(volume.voxels.data(), voxel_count(grid.size) * sizeof(float));
}

/// All zeros. The job's threads share the page faults.
inline Volume zeroed_volume(const Grid& grid) {
  Volume volume;
  const std::span<char> pages = reserve_voxels(volume, grid);
  parallel_for(pages.size() / kHugePage, [&](std::size_t i) {
    madvise(&pages[i * kHugePage], kHugePage, MADV_POPULATE_WRITE);
  });
  volume.voxels.resize(voxel_count(grid.size));
  return volume;
}

}  // namespace smalti
