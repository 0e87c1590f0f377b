// Sharing the rows of a picture among threads.
#pragma once

#include <algorithm>
#include <functional>

#include "core/execution.h"
#include "core/rounding.h"

namespace smalti {

/// Calls body(first, end) for bands of rows, each long enough to be worth a thread. `row_cost` is
/// the number of pixels that one row reads.
inline void for_each_band(int rows, double row_cost, const std::function<void(int, int)>& body) {
  constexpr double kBandCost = 1 << 17;
  const int band = std::max(16, static_cast<int>(kBandCost / row_cost));
  if (rows <= band) return body(0, rows);
  parallel_for(divide_up(rows, band), [&](std::size_t i) {
    const int first = static_cast<int>(i) * band;
    body(first, std::min(rows, first + band));
  });
}

}  // namespace smalti
