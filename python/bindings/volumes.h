// Volumes as NumPy arrays, indexed z, y, x.
#pragma once

#include <nanobind/ndarray.h>

#include <vector>

#include "smalti/volume.h"

namespace smalti::python {

/// The array takes over the voxels.
inline nanobind::object to_array(std::vector<float>& voxels, const Extent& size) {
  namespace nb = nanobind;
  if (voxels.empty()) return nb::none();
  auto* owned = new std::vector<float>(std::move(voxels));
  const nb::capsule owner(
      owned, [](void* data) noexcept { delete static_cast<std::vector<float>*>(data); });
  const auto length = [&](int axis) { return static_cast<std::size_t>(size[axis]); };
  return nb::cast(
      nb::ndarray<nb::numpy, float>(owned->data(), {length(2), length(1), length(0)}, owner));
}

}  // namespace smalti::python
