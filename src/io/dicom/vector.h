// Positions and directions in millimetres.
#pragma once

#include <cmath>

#include "smalti/volume.h"

namespace smalti::dicom {

inline double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline double norm(const Point& a) { return std::sqrt(dot(a, a)); }

inline Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline Point minus(const Point& a, const Point& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

inline Point times(const Point& a, double factor) {
  return {a[0] * factor, a[1] * factor, a[2] * factor};
}

inline Point unit(const Point& a) { return times(a, 1 / norm(a)); }

/// Between DICOM's left, posterior, superior and Smalti's right, anterior, superior, either way.
inline Point flipped(const Point& a) { return {-a[0], -a[1], a[2]}; }

/// A grid's step along an axis or, for 3, its first voxel's position, in DICOM's coordinates.
inline Point column(const Grid& grid, int index) {
  const auto& rows = grid.to_world.rows;
  return flipped({rows[0][index], rows[1][index], rows[2][index]});
}

inline void set_column(Grid& grid, int index, const Point& value) {
  for (int i = 0; i < 3; ++i) grid.to_world.rows[i][index] = flipped(value)[i];
}

}  // namespace smalti::dicom
