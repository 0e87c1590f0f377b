// Improving one alignment at one resolution.
#pragma once

#include <vector>

#include "smalti/volume.h"
#include "workflows/prepare/fixed_image.h"
#include "workflows/prepare/metric.h"

namespace smalti {

struct Descent {
  Metric metric;
  bool affine;        ///< Whether the map may stretch and shear as well as turn and move.
  double resolution;  ///< Of the images, in millimetres. It sets the steps and when to stop.
  int steps;          ///< At most.
};

struct Fit {
  Affine map;  ///< From the fixed world to the moving one.
  /// The metric, less a penalty on stretching and shearing.
  double score = 0;
  /// The share of the samples that took part.
  double coverage = 0;
};

/// Climbs from `start` to the nearest maximum of the score, by BFGS from a Gauss-Newton Hessian.
/// Only samples that `start` puts within the moving image take part, and they do throughout, so
/// that nothing is gained by sliding the images apart.
Fit descend(const std::vector<Sample>& samples, const Shape& fixed, const Volume& moving,
            const Affine& start, const Descent& descent);

/// A turn about an axis through `centre`, by as many radians as `axis` is long.
Affine rotation(const Point& axis, const Point& centre);

/// The rigid map that is nearest to this one, and agrees with it at `centre`.
Affine rigid_part(const Affine& map, const Point& centre);

/// The least and the most that the map stretches any direction.
std::array<double, 2> stretch_range(const Affine& map);

}  // namespace smalti
