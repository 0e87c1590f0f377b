// The loops that preparation spends its time in, with the processor's best instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "smalti/volume.h"

namespace smalti {

/// Many points or vectors, axis by axis.
using Points = std::array<std::vector<float>, 3>;

inline Points zero_points(std::size_t count) {
  const std::vector<float> zeros(count);
  return {zeros, zeros, zeros};
}

/// Position i, in voxels, is start + i step, plus the i-th of the moves if there are any.
struct Path {
  Point operator[](std::size_t i) const {
    Point p;
    for (int axis = 0; axis < 3; ++axis) {
      p[axis] = start[axis] + static_cast<double>(i) * step[axis];
      if (moves != nullptr) p[axis] += (*moves)[axis][i];
    }
    return p;
  }

  Point start{};
  Point step{};
  const Points* moves = nullptr;
};

/// Trilinear values along a path, in a volume whose edge voxels repeat for ever; and, if wanted,
/// their derivatives per voxel. The moves and the gradients are as many as the values.
void sample(const VolumeView& volume, const Path& path, std::span<float> values,
            Points* gradients = nullptr);

/// Bilinear values between four rows: the second lies `across` from the first, as the fourth does
/// from the third, and the last two lie `up` from the first two.
void blend(const std::array<const float*, 4>& rows, float across, float up, std::span<float> to);

/// to[i] is the sum of weights[k] (from[i - k stride] + from[i + k stride]).
void convolve(const float* from, std::ptrdiff_t stride, std::span<const float> weights,
              std::span<float> to);

}  // namespace smalti
