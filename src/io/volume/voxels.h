// Between a file's voxels and floats, the same way for every format.
#pragma once

#include <cstddef>
#include <functional>

#include "io/volume/layout.h"

namespace smalti {

/// Voxels are converted this many at a time, which keeps them in the cache.
inline constexpr std::size_t kVoxelsInChunk = 1 << 16;

/// Requires a layout that has passed check_capacity().
Volume read_voxels(const Layout& layout);

/// Refuses voxels that are NaN or infinite.
void require_finite(const Volume& volume);

/// Refuses voxels that the type cannot hold once they are rounded.
void require_fit(const Volume& volume, Scalar scalar);

using ByteSink = std::function<void(const void* bytes, std::size_t count)>;

/// Requires a volume that has passed require_fit().
void write_voxels(const Volume& volume, Scalar scalar, const ByteSink& sink);

}  // namespace smalti
