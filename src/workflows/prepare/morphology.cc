#include "workflows/prepare/morphology.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "workflows/prepare/filters.h"

namespace smalti {
namespace {

/// Spreads the inside, or else the outside, by a ball.
Mask spread(Mask mask, double radius, bool inside) {
  // Squared distances fit in a byte, even the sum of two, when the radius squared is kReach.
  constexpr std::uint8_t kReach = 126;
  for (auto& voxel : mask.voxels) voxel = (voxel != 0) == inside ? 0 : kReach + 1;
  const Point spacing = mask.grid.spacing();
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<std::uint8_t> before = mask.voxels;
    for (int shift = 1; shift < mask.grid.size[axis]; ++shift) {
      const double square = std::round(kReach * std::pow(shift * spacing[axis] / radius, 2));
      if (!(square <= kReach)) break;
      const auto relax = [to = mask.voxels.data(), from = before.data(),
                          cost = static_cast<std::uint8_t>(square)](auto i, auto j) {
        to[i] = std::min(to[i], static_cast<std::uint8_t>(from[j] + cost));
      };
      for_each_shifted(mask.grid.size, axis, shift, relax);
      for_each_shifted(mask.grid.size, axis, -shift, relax);
    }
  }
  for (auto& voxel : mask.voxels) voxel = (voxel <= kReach) == inside;
  return mask;
}

/// Voxels that follow each other along x, from `first` up to `last`.
struct Run {
  int y, z, first, last;
  std::size_t piece;  // The index of the first run that this one is connected to.
};

/// The runs of the inside, or else the outside, joined into pieces across the chosen axes.
std::vector<Run> connected_runs(const Mask& mask, bool inside, bool across_y, bool across_z) {
  const Extent& size = mask.grid.size;
  std::vector<Run> runs;
  const auto root = [&](std::size_t i) {
    while (runs[i].piece != i) i = runs[i].piece = runs[runs[i].piece].piece;
    return i;
  };
  std::vector<std::size_t> starts{0};
  const auto join_with = [&](std::size_t row) {
    for (std::size_t a = starts[row], b = starts.back(); a < starts[row + 1] && b < runs.size();) {
      if (runs[a].first < runs[b].last && runs[b].first < runs[a].last) {
        const auto [low, high] = std::minmax({root(a), root(b)});
        runs[high].piece = low;
      }
      ++(runs[a].last < runs[b].last ? a : b);
    }
  };
  for_each_voxel({{}, {1, size[1], size[2]}}, [&](int, int y, int z) {
    const std::uint8_t* row = &mask(0, y, z);
    for (int x = 0; x < size[0];) {
      while (x < size[0] && (row[x] != 0) != inside) ++x;
      const int first = x;
      while (x < size[0] && (row[x] != 0) == inside) ++x;
      if (x > first) runs.push_back({y, z, first, x, runs.size()});
    }
    if (across_y && y > 0) join_with(starts.size() - 2);
    if (across_z && z > 0) join_with(starts.size() - 1 - size[1]);
    starts.push_back(runs.size());
  });
  for (std::size_t i = 0; i < runs.size(); ++i) runs[i].piece = root(i);
  return runs;
}

void set(Mask& mask, const Run& run) {
  std::fill_n(&mask(run.first, run.y, run.z), run.last - run.first, 1);
}

/// Fills holes in the slices that hold the x axis and either y or z.
void fill_slices(Mask& mask, bool with_y) {
  const Extent& size = mask.grid.size;
  const std::vector<Run> runs = connected_runs(mask, false, with_y, !with_y);
  std::vector<bool> open(runs.size());
  for (const Run& run : runs) {
    const int row = with_y ? run.y : run.z;
    if (run.first == 0 || run.last == size[0] || row == 0 || row == size[with_y ? 1 : 2] - 1) {
      open[run.piece] = true;
    }
  }
  for (const Run& run : runs) {
    if (!open[run.piece]) set(mask, run);
  }
}

/// Swaps the x and y of the voxels, and leaves the geometry meaningless until it is undone.
Mask transposed(const Mask& mask) {
  Grid grid = mask.grid;
  std::swap(grid.size[0], grid.size[1]);
  Mask result(grid);
  for_each_voxel({{}, grid.size}, [to = result.voxels.data(), from = mask.view()](
                                      int x, int y, int z) mutable { *to++ = from(y, x, z); });
  return result;
}

}  // namespace

Mask dilated(const Mask& mask, double radius) { return spread(mask, radius, true); }

Mask eroded(const Mask& mask, double radius) { return spread(mask, radius, false); }

Mask large_components(const Mask& mask, double share) {
  const std::vector<Run> runs = connected_runs(mask, true, true, true);
  std::vector<double> sizes(runs.size());
  double largest = 0;
  for (const Run& run : runs) largest = std::max(largest, sizes[run.piece] += run.last - run.first);
  Mask result(mask.grid);
  for (const Run& run : runs) {
    if (sizes[run.piece] >= share * largest) set(result, run);
  }
  return result;
}

Mask filled(Mask mask) {
  for (auto& voxel : mask.voxels) voxel = voxel != 0;
  fill_slices(mask, true);
  fill_slices(mask, false);
  mask = transposed(mask);
  fill_slices(mask, false);
  return transposed(mask);
}

}  // namespace smalti
