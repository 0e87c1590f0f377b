// Three-dimensional images. Voxels are stored densely, x fastest, then y, then z.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "smalti/huge_pages.h"

namespace smalti {

/// A size or a position in voxels, as x, y, z.
using Extent = std::array<int, 3>;
/// A position or a size in millimetres, or a position between voxels.
using Point = std::array<double, 3>;

constexpr std::size_t voxel_count(const Extent& size) {
  return static_cast<std::size_t>(size[0]) * size[1] * size[2];
}

constexpr std::size_t voxel_index(const Extent& size, int x, int y, int z) {
  return (static_cast<std::size_t>(z) * size[1] + y) * size[0] + x;
}

/// Voxels that somebody else owns.
template <class T>
struct BasicVolumeView {
  const T* data = nullptr;
  Extent size{};

  const T& operator()(int x, int y, int z) const { return data[voxel_index(size, x, y, z)]; }
  const T* begin() const { return data; }
  const T* end() const { return data + voxel_count(size); }
};

using VolumeView = BasicVolumeView<float>;
using MaskView = BasicVolumeView<std::uint8_t>;  ///< Non-zero is inside.

/// p -> M p + t. Each row holds a row of M, then that row's element of t.
struct Affine {
  std::array<std::array<double, 4>, 3> rows{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

  Point operator()(const Point& p) const;
  /// (a * b)(p) is a(b(p)).
  Affine operator*(const Affine& first) const;
  double determinant() const;
  /// Requires a determinant other than 0.
  Affine inverse() const;
};

/// What a grid's millimetres are measured against. The values are NIfTI's transform codes.
enum class Space { kScanner = 1, kAligned, kTalairach, kMni, kTemplate };

/// Where voxels lie. The axes may be oblique and sheared.
struct Grid {
  Extent size{};
  /// From a voxel's index to its centre, in millimetres towards right, anterior and superior.
  Affine to_world;
  Space space = Space::kScanner;

  /// The distance between neighbouring voxels along each axis, in millimetres.
  Point spacing() const;
};

/// Whether the sizes are equal and no voxel is further than 1% of a voxel from its counterpart.
bool same_grid(const Grid& a, const Grid& b);

template <class T>
struct BasicVolume {
  Grid grid;
  std::vector<T> voxels;

  BasicVolume() = default;
  explicit BasicVolume(const Grid& on, T fill = T{})
      : grid(on), voxels(large_vector(voxel_count(on.size), fill)) {}

  T& operator()(int x, int y, int z) { return voxels[voxel_index(grid.size, x, y, z)]; }
  const T& operator()(int x, int y, int z) const { return voxels[voxel_index(grid.size, x, y, z)]; }
  BasicVolumeView<T> view() const { return {voxels.data(), grid.size}; }
};

using Volume = BasicVolume<float>;
using Mask = BasicVolume<std::uint8_t>;

}  // namespace smalti
