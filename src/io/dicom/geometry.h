// Where a stack's voxels lie, from the positions of its slices alone: the tags for gantry tilt and
// for the spacing between slices differ from vendor to vendor.
#pragma once

#include <span>
#include <vector>

#include "io/dicom/image.h"

namespace smalti::dicom {

struct Geometry {
  /// A tilted gantry gives a sheared grid.
  Grid grid;
  /// For uneven gaps, where each slice lies along the grid's third axis, in voxels; else empty.
  std::vector<double> places;
};

/// The slices are alike, and in order along their normal. Throws InputError, with the cause alone,
/// if two share a position, if one is missing, or if they do not lie along a line.
Geometry find_geometry(std::span<const Slice> slices);

}  // namespace smalti::dicom
