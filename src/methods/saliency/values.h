// One number for each superpixel.
#pragma once

#include <initializer_list>
#include <numeric>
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

/// 1 where the values pass the threshold, and otherwise 0.
inline Values above(const Values& values, float threshold) {
  return Values(values - threshold).apply([](float step) { return step > 0 ? 1.0F : 0.0F; });
}

/// Quicker than sum(), which must add in order.
inline float total(const Values& values) {
  return std::reduce(std::begin(values), std::end(values));
}

inline float weighted_mean(const Values& values, const Values& weights) {
  return total(values * weights) / std::max(total(weights), 1e-9F);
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

}  // namespace smalti::salient
