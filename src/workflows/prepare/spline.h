// Smoothing by a cubic B-spline (Lee, Wolberg and Shin, 1997), for samples on a regular grid.
#pragma once

#include <array>
#include <vector>

#include "smalti/volume.h"

namespace smalti {

/// Each control point is a weighted mean of what the samples near it would like it to be. On a
/// grid the weights separate by axis, so a fit costs a few operations a voxel.
class SplineSmoother {
 public:
  /// Knots are `span` millimetres apart, and centred on the grid. `samples` is 1 at the voxels
  /// that take part and 0 elsewhere.
  SplineSmoother(const Volume& samples, double span);

  /// The spline fitted to `values`, at every voxel. `values` is 0 where there is no sample.
  std::vector<float> operator()(const std::vector<float>& values) const;

  /// For each axis, a matrix with a row for each voxel and a column for each control point.
  using Basis = std::array<std::vector<float>, 3>;

 private:
  Extent voxels_;
  Extent controls_;
  Basis evaluation_;
  Basis proposal_;
  std::vector<float> weights_;
};

}  // namespace smalti
