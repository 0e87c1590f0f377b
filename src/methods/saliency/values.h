// One number for each superpixel.
#pragma once

#include <initializer_list>
#include <valarray>

#include "methods/saliency/pixels/plane.h"

namespace smalti::salient {

using Values = std::valarray<float>;

/// Scaled to run from 0 to 1. Values that differ by no more than `flat` all become 0.
inline Values unit_range(const Values& values, float flat = 1e-6F) {
  const float least = values.min();
  const float range = values.max() - least;
  return range > flat ? Values((values - least) / range) : Values(values.size());
}

inline Values clamped(const Values& values) {
  return values.apply([](float value) { return std::clamp(value, 0.0F, 1.0F); });
}

/// Each of these as a row, padded with zeros.
inline Plane<float> as_rows(std::initializer_list<Values> rows) {
  Plane<float> plane(static_cast<int>(rows.begin()->size()), static_cast<int>(rows.size()));
  plane.fill(0);
  int y = 0;
  for (const Values& row : rows) std::copy(std::begin(row), std::end(row), plane.row(y++));
  return plane;
}

inline Values row_values(const Plane<float>& plane, int y) {
  return {plane.row(y), static_cast<std::size_t>(plane.width())};
}

inline float squared_distance(const Plane<float>& features, int p, int q) {
  float sum = 0;
  for (int i = 0; i < features.height(); ++i) {
    const float step = features.row(i)[p] - features.row(i)[q];
    sum += step * step;
  }
  return sum;
}

}  // namespace smalti::salient
