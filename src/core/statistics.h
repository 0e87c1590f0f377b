// Order statistics.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace smalti {

/// The element that `fraction` of the others lie below. Reorders `values`, which is not empty.
template <class T>
T quantile(std::vector<T>& values, double fraction) {
  const auto rank = static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values[rank];
}

/// The middle element, or the mean of the middle two. Reorders `values`, which is not empty.
template <class T>
T median(std::vector<T>& values) {
  const T low = quantile(values, 0.5);
  if (values.size() % 2 == 1) return low;
  return (low + *std::min_element(values.begin() + values.size() / 2, values.end())) / 2;
}

}  // namespace smalti
