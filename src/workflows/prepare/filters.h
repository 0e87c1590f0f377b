// Coarse and smooth copies of a volume, and the loop that separable filters share.
#pragma once

#include <algorithm>
#include <cstddef>

#include "core/box.h"
#include "smalti/volume.h"

namespace smalti {

/// For each axis, how many voxels come nearest to this length: at least 1, at most `limit`.
Extent voxels_in(const Grid& grid, double millimetres, const Extent& limit);

/// The means of blocks of voxels within a box, the blocks being about `spacing` millimetres wide.
/// The box is not empty and lies within the volume.
template <class T>
Volume shrunk(const BasicVolume<T>& volume, const Box& box, double spacing);

template <class T>
Volume shrunk(const BasicVolume<T>& volume, double spacing) {
  return shrunk(volume, {{}, volume.grid.size}, spacing);
}

/// A Gaussian blur of this standard deviation in millimetres. Edge voxels repeat. It is cut off
/// at `cut` deviations; the default is quick, and narrows it by up to a tenth.
Volume blurred(Volume volume, double sigma, double cut = 2.7);

/// A prime stride keeps order statistics cheap without falling into step with the rows.
inline std::size_t sampling_stride(const Volume& volume) {
  return volume.voxels.size() > 100000 ? 13 : 1;
}

/// Calls body(i, j) for each voxel i, where j is the voxel `shift` steps from it along an axis,
/// or the last one in that direction. Long runs of i and j are consecutive, so the body vectorises.
template <class Body>
void for_each_shifted(const Extent& size, int axis, int shift, Body body) {
  const std::ptrdiff_t stride = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
  const int length = size[axis];
  const int first = std::clamp(-shift, 0, length);
  const int last = std::clamp(length - shift, 0, length);
  const auto count = static_cast<std::ptrdiff_t>(voxel_count(size));
  for (std::ptrdiff_t start = 0; start < count; start += length * stride) {
    const auto run = [&](int to, int from, int steps) {
      const std::ptrdiff_t i = start + to * stride;
      const std::ptrdiff_t j = start + from * stride;
      for (std::ptrdiff_t k = 0; k < steps * stride; ++k) body(i + k, j + k);
    };
    for (int at = 0; at < first; ++at) run(at, 0, 1);
    run(first, first + shift, last - first);
    for (int at = last; at < length; ++at) run(at, length - 1, 1);
  }
}

}  // namespace smalti
