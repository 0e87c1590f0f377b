// The side of a registration that stays still.
#pragma once

#include <array>
#include <vector>

#include "workflows/prepare/pyramid.h"

namespace smalti {

/// A position in world millimetres, and the fixed image's value there.
struct Sample {
  Point position;
  float value;
};

/// The root mean square distance between where two maps put the samples.
double distance(const std::vector<Sample>& samples, const Affine& a, const Affine& b);

struct FixedImage {
  FixedImage(const Volume& volume, const Mask& mask, Contrasts kind);

  Contrasts contrasts;
  Shape shape;
  Pyramid pyramid;
  /// For each level, over the mask and a little of the air round it.
  std::array<std::vector<Sample>, 3> samples;
  /// Of the middle level, over the mask.
  std::vector<Sample> body;
  /// Of the middle level, deep enough within the mask that the outline and scalp play no part.
  std::vector<Sample> core;
};

}  // namespace smalti
