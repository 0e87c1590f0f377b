// Small phantoms, and what the tests do to them.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/box.h"
#include "workflows/phantom/phantom.h"
#include "workflows/prepare/resample.h"

namespace smalti {

inline Grid head_grid() { return centred_grid({60, 68, 56}, {3.5, 3.5, 3.5}); }

inline Phantom posed_head(unsigned seed, const Pose& pose = {}) {
  return make_phantom(seed, head_grid(), {.pose = pose});
}

inline Volume part(const Volume& volume, const Box& box) {
  return resample(volume, cropped(volume.grid, box), {}, Interpolation::kNearest);
}

/// The same voxels, under a header that puts them somewhere else.
inline Volume moved(Volume volume, const Affine& move) {
  volume.grid.to_world = move * volume.grid.to_world;
  return volume;
}

inline Volume scaled(Volume volume, float factor) {
  for (float& value : volume.voxels) value *= factor;
  return volume;
}

/// The furthest apart that two maps put a corner of a cube that lies within the head.
inline double gap(const Affine& a, const Affine& b) {
  double most = 0;
  for_each_voxel({{}, {2, 2, 2}}, [&](int x, int y, int z) {
    const Point corner{80.0 * x - 40, 80.0 * y - 40, 80.0 * z - 40};
    const Point p = a(corner);
    const Point q = b(corner);
    most = std::max(most, std::hypot(p[0] - q[0], p[1] - q[1], p[2] - q[2]));
  });
  return most;
}

}  // namespace smalti
