// A block of voxels within a volume.
#pragma once

#include <algorithm>

#include "smalti/volume.h"

namespace smalti {

struct Box {
  Extent origin{};
  Extent size{};

  int end(int axis) const { return origin[axis] + size[axis]; }
  bool empty() const { return size[0] <= 0 || size[1] <= 0 || size[2] <= 0; }

  Box grown(const Extent& margin) const {
    Box box = *this;
    for (int i = 0; i < 3; ++i) {
      box.origin[i] -= margin[i];
      box.size[i] += 2 * margin[i];
    }
    return box;
  }

  /// The part that lies within a volume of this size.
  Box clipped(const Extent& volume) const {
    Box box;
    for (int i = 0; i < 3; ++i) {
      box.origin[i] = std::max(origin[i], 0);
      box.size[i] = std::max(std::min(end(i), volume[i]) - box.origin[i], 0);
    }
    return box;
  }
};

/// Calls body(x, y, z) for each voxel of the box, in storage order.
template <class Body>
void for_each_voxel(const Box& box, Body&& body) {
  for (int z = box.origin[2]; z < box.end(2); ++z) {
    for (int y = box.origin[1]; y < box.end(1); ++y) {
      for (int x = box.origin[0]; x < box.end(0); ++x) body(x, y, z);
    }
  }
}

/// The smallest box round the mask's voxels that lie in `within`; empty if there are none.
Box bounding_box(const MaskView& mask, const Box& within);

}  // namespace smalti
