// Interpolation, one point at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "smalti/volume.h"

namespace smalti {

/// Whether a position, in voxels, lies within one of the volume's voxels.
inline bool covers(const Extent& size, const Point& p) {
  return p[0] >= -0.5 && p[0] < size[0] - 0.5 && p[1] >= -0.5 && p[1] < size[1] - 0.5 &&
         p[2] >= -0.5 && p[2] < size[2] - 0.5;
}

/// The voxel nearest to a position, which may lie beyond the volume.
template <class T>
T nearest(const BasicVolumeView<T>& volume, const Point& p) {
  const auto index = [&](int i) {
    return static_cast<int>(std::min(std::max(0.0, p[i] + 0.5), volume.size[i] - 1.0));
  };
  return volume(index(0), index(1), index(2));
}

/// The eight voxels round a position, in a volume whose edge voxels repeat for ever.
class Cell {
 public:
  Cell(const VolumeView& volume, const Point& p) : first_(volume.data) {
    std::ptrdiff_t stride = 1;
    for (int i = 0; i < 3; ++i) {
      const int last = volume.size[i] - 1;
      if (p[i] >= 0 && p[i] < last) [[likely]] {
        const auto low = static_cast<std::ptrdiff_t>(p[i]);
        first_ += low * stride;
        step_[i] = stride;
        fraction_[i] = static_cast<float>(p[i] - static_cast<double>(low));
      } else if (p[i] > 0) {
        first_ += last * stride;
      }
      stride *= volume.size[i];
    }
  }

  /// Bit i of `corner` picks the upper voxel along axis i.
  float voxel(int corner) const {
    return first_[(corner & 1) * step_[0] + (corner >> 1 & 1) * step_[1] +
                  (corner >> 2) * step_[2]];
  }

  float weight(int corner) const {
    float product = 1;
    for (int i = 0; i < 3; ++i) product *= corner >> i & 1 ? fraction_[i] : 1 - fraction_[i];
    return product;
  }

  float value() const { return mix(face(0), face(4), 2); }

 private:
  float mix(float low, float high, int axis) const { return low + fraction_[axis] * (high - low); }
  float edge(int corner) const { return mix(voxel(corner), voxel(corner + 1), 0); }
  float face(int corner) const { return mix(edge(corner), edge(corner + 2), 1); }

  const float* first_;
  std::array<std::ptrdiff_t, 3> step_{};
  std::array<float, 3> fraction_{};
};

}  // namespace smalti
