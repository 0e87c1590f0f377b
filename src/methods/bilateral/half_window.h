// The range weight between two pixels is the same either way, so a kernel can weigh each pair once:
// a pixel p meets the half of its window that lies to its right or straight below, and the weight
// goes to the sums of both p and the other, q. Kernels take p in blocks of a few rows.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "methods/bilateral/weights.h"

namespace smalti::bilateral_filter {

template <class Tap, int kRows>
struct HalfWindow {
  /// A place of q, from a block's first row, and the rows of the block that have weight there.
  struct Stop {
    int dx;
    int dy;
    std::uint8_t rows;  ///< A bit for each.
    /// From here the rows join in one by one, from the first, and later leave in the same order.
    bool starts_run;
    std::array<Tap, kRows> taps;
  };

  /// make_tap() takes the spatial weights from p to q and back, which are not both 0.
  HalfWindow(const SpatialWeights& f, Tap (*make_tap)(double there, double back)) {
    const int radius = f.radius();
    std::vector<Stop> column(2 * radius + kRows);
    stops.reserve(column.size() * (radius + 1));
    for (int dx = radius; dx >= 0; --dx) {
      std::ranges::fill(column, Stop{});
      int taps = 0;
      for (int dy = dx == 0 ? 1 : -radius; dy <= radius; ++dy) {
        if (f(dx, dy) == 0 && f(-dx, -dy) == 0) continue;
        const Tap tap = make_tap(f(dx, dy), f(-dx, -dy));
        for (int row = 0; row < kRows; ++row) {
          Stop& stop = column[radius + dy + row];
          stop.dx = dx;
          stop.dy = dy + row;
          stop.rows |= 1U << row;
          stop.taps[row] = tap;
        }
        ++taps;
      }
      const std::size_t first = stops.size();
      for (const Stop& stop : column) {
        if (stop.rows != 0) stops.push_back(stop);
      }
      // Only taps without a gap between them make so few stops.
      if (taps >= kRows - 1 && stops.size() - first == taps + kRows - 1U) {
        stops[first].starts_run = true;
      }
    }
  }

  /// Column by column, so that a load of q seldom overlaps a store that has only just been made.
  /// The block's own column is last, since its sums can be loaded straight from such a store.
  std::vector<Stop> stops;
};

}  // namespace smalti::bilateral_filter
