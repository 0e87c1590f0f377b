// The range weight between two pixels is the same either way, so a kernel can weigh each pair once:
// a pixel p meets the half of its window that lies to its right or straight below, and the weight
// goes to the sums of both p and the other, q. Kernels take p in blocks of a few rows.
#pragma once

#include <array>
#include <vector>

#include "core/execution.h"
#include "methods/bilateral/direct.h"

namespace smalti::bilateral_filter {

template <class Tap, int kRows>
struct HalfWindow {
  /// A place of q, from a block's first row, and the rows of the block that have weight there.
  struct Stop {
    int dx;
    int dy;
    unsigned rows;  ///< A bit for each.
    std::array<Tap, kRows> taps;
  };

  /// make_tap() takes the spatial weights from p to q and back, which are not both 0.
  HalfWindow(const SpatialWeights& f, Tap (*make_tap)(double there, double back)) {
    const int radius = f.radius();
    for (int dx = 0; dx <= radius; ++dx) {
      std::vector<Stop> column(2 * radius + kRows);
      for (int dy = dx == 0 ? 1 : -radius; dy <= radius; ++dy) {
        if (f(dx, dy) == 0 && f(-dx, -dy) == 0) continue;
        const Tap tap = make_tap(f(dx, dy), f(-dx, -dy));
        for (int row = 0; row < kRows; ++row) {
          Stop& stop = column[radius + dy + row];
          stop = {dx, dy + row, stop.rows | 1U << row, stop.taps};
          stop.taps[row] = tap;
        }
      }
      for (const Stop& stop : column) {
        if (stop.rows != 0) stops.push_back(stop);
      }
    }
  }

  /// Column by column, so that a load of q seldom overlaps a store that has only just been made.
  std::vector<Stop> stops;
};

/// The stops that matter to a block: one in a margin needs only those that fall on the tile.
struct Reach {
  bool takes(int dx, int dy) const { return dx >= least_dx && dy >= top && dy <= bottom; }

  int least_dx;
  int top;
  int bottom;
};

/// Calls body(x, y, reach) for the blocks of the tile and its margins, from the tile's corner.
template <class Body>
void for_each_block(const DirectJob& job, const Rectangle& tile, int width, int rows,
                    const Body& body) {
  const int radius = job.spatial.radius();
  for (int y = -radius; y < tile.height + radius; y += rows) {
    throw_if_cancelled(job.context);
    const int margin = y + rows <= 0 || y >= tile.height ? 0 : radius;
    for (int x = -round_up(radius, width); x < tile.width; x += width) {
      prefetch_block(job.images, tile, x, y, rows);
      body(x, y, Reach{1 - width - x, -margin - y, tile.height - 1 + margin - y});
    }
  }
}

}  // namespace smalti::bilateral_filter
