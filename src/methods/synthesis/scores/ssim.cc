#include "methods/synthesis/scores/ssim.h"

#include <cmath>

#include "core/box.h"

namespace smalti::synthesis::scoring {
namespace {

// Slides a window of `length` along `count` items: add(i, 1) as one enters, add(i, -1) as it
// leaves, and full(centre) each time the window is full.
template <class Add, class Full>
void slide(int count, int length, const Add& add, const Full& full) {
  for (int i = 0; i < count; ++i) {
    add(i, 1.0);
    if (i < length - 1) continue;
    full(i - length / 2);
    add(i - length + 1, -1.0);
  }
}

// The SSIM of the windows that lie within the box and are centred inside the mask.
Mean ssim_within(const Box& box, const Extent& window, const Pair& pair, Range range) {
  const auto n = static_cast<double>(voxel_count(window));
  const double c1 = std::pow(0.01 * range.width() * n, 2);
  const double c2 = std::pow(0.03 * range.width(), 2) * n * (n - 1);
  const int width = box.size[0];
  const auto row_start = [&](int y, int z) {
    return voxel_index(pair.truth.size, box.origin[0], box.origin[1] + y, box.origin[2] + z);
  };

  Mean mean;
  std::vector<Moments> plane(static_cast<std::size_t>(width) * box.size[1]);
  std::vector<Moments> row(width);
  const auto add_slice = [&](int z, double sign) {
    for (int y = 0; y < box.size[1]; ++y) {
      Moments* sums = &plane[y * width];
      for (std::size_t i = row_start(y, z), end = i + width; i < end; ++i, ++sums) {
        if (!pair.inside(i)) continue;
        sums->add(
            Moments::of(range.above_low(pair.result.data[i]), range.above_low(pair.truth.data[i])),
            sign);
      }
    }
  };
  const auto add_row = [&](int y, double sign) {
    for (int x = 0; x < width; ++x) row[x].add(plane[y * width + x], sign);
  };
  const auto score_row = [&](std::size_t start) {
    Moments m;
    slide(
        width, window[0], [&](int x, double sign) { m.add(row[x], sign); },
        [&](int x) {
          if (!pair.inside(start + x)) return;
          const double product = m.a * m.b;
          const double squares = m.a * m.a + m.b * m.b;
          mean += {(2 * product + c1) * (2 * (n * m.ab - product) + c2) /
                       ((squares + c1) * (n * (m.aa + m.bb) - squares + c2)),
                   1};
        });
  };
  slide(box.size[2], window[2], add_slice, [&](int z) {
    std::ranges::fill(row, Moments{});
    slide(box.size[1], window[1], add_row, [&](int y) { score_row(row_start(y, z)); });
  });
  return mean;
}

}  // namespace

std::optional<double> ssim(const Pair& pair, Range range, const Context& context) {
  const Extent& size = pair.truth.size;
  Extent radius;
  Extent window;
  for (int i = 0; i < 3; ++i) {
    radius[i] = std::min(3, (size[i] - 1) / 2);
    window[i] = 2 * radius[i] + 1;
  }
  if (voxel_count(window) == 1 || range.width() == 0) return std::nullopt;
  constexpr int kTile = 48;  // Along y and z. A tile's plane of sums stays in the cache.
  const int across = (size[1] + kTile - 1) / kTile;
  const int down = (size[2] + kTile - 1) / kTile;
  return ordered_sum(context, across * down,
                     [&](std::size_t tile) {
                       const auto i = static_cast<int>(tile);
                       const Box centres{{0, i % across * kTile, i / across * kTile},
                                         {size[0], kTile, kTile}};
                       return ssim_within(centres.grown(radius).clipped(size), window, pair, range);
                     })
      .value();
}

}  // namespace smalti::synthesis::scoring
