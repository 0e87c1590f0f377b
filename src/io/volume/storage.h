// Memory for a volume that is about to be read. Faulting it in by small pages would take longer
// than reading the voxels.
#pragma once

#include <sys/mman.h>

#include <memory>
#include <span>

#include "core/execution.h"
#include "smalti/volume.h"

namespace smalti {

inline constexpr std::size_t kHugePage = 2 << 20;

/// The whole huge pages that lie within the vector's capacity.
inline std::span<char> huge_pages_of(std::vector<float>& voxels) {
  void* start = voxels.data();
  std::size_t size = voxels.capacity() * sizeof(float);
  if (std::align(kHugePage, kHugePage, start, size) == nullptr) return {};
  return {static_cast<char*>(start), size / kHugePage * kHugePage};
}

/// With room for its voxels but none yet, so that memory is touched only as they are appended.
inline Volume reserved_volume(const Grid& grid) {
  Volume volume;
  volume.grid = grid;
  volume.voxels.reserve(voxel_count(grid.size));
  const std::span<char> pages = huge_pages_of(volume.voxels);
  madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
  return volume;
}

/// All zeros. The job's threads share the page faults.
inline Volume zeroed_volume(const Grid& grid) {
  Volume volume = reserved_volume(grid);
  const std::span<char> pages = huge_pages_of(volume.voxels);
  parallel_for(pages.size() / kHugePage, [&](std::size_t i) {
    madvise(&pages[i * kHugePage], kHugePage, MADV_POPULATE_WRITE);
  });
  volume.voxels.resize(voxel_count(grid.size));
  return volume;
}

}  // namespace smalti
