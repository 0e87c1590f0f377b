#include "workflows/prepare/resample.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "core/execution.h"
#include "workflows/prepare/cell.h"
#include "workflows/prepare/kernels.h"

namespace smalti {
namespace {

/// From the voxels of one grid to those of another.
struct VoxelMap {
  VoxelMap(const Grid& onto, const Affine& world_map, const Grid& from)
      : affine(from.to_world.inverse() * world_map * onto.to_world) {
    Affine rounded = affine;
    for (auto& row : rounded.rows) {
      for (double& element : row) element = std::round(element);
    }
    whole = rounded.determinant() != 0 && same_grid({onto.size, affine}, {onto.size, rounded});
    if (whole) affine = rounded;
  }

  Affine affine;
  bool whole;  // Whether centres land on centres.
};

/// Calls a copy of work(y, z) for each row of the grid; it may keep buffers in itself.
template <class Work>
void by_rows(const Grid& grid, const Work& work) {
  if (voxel_count(grid.size) == 0) return;
  parallel_for(grid.size[2], [&](std::size_t z) {
    Work own = work;
    for (int y = 0; y < grid.size[1]; ++y) own(y, static_cast<int>(z));
  });
}

template <class T>
std::span<T> row_of(BasicVolume<T>& volume, int y, int z) {
  return {&volume(0, y, z), static_cast<std::size_t>(volume.grid.size[0])};
}

/// Where the map puts a row.
Path path_of(const Affine& map, int y, int z) {
  return {map({0, 1.0 * y, 1.0 * z}), {map.rows[0][0], map.rows[1][0], map.rows[2][0]}};
}

/// Of a straight path's first `count` positions, those that lie within a volume: from the first up
/// to the second.
std::pair<int, int> part_within(const Extent& size, const Path& path, int count) {
  double low = 0;
  double high = count;
  for (int i = 0; i < 3; ++i) {
    const double to_first = -0.5 - path.start[i];
    const double to_last = to_first + size[i];
    // A path that barely moves along an axis could cross its ends anywhere, for rounding.
    if (std::abs(path.step[i]) < 1e-6) {
      if (to_first > 1 || to_last < -1) return {};
      continue;
    }
    low = std::max(low, std::min(to_first / path.step[i], to_last / path.step[i]) - 1);
    high = std::min(high, std::max(to_first / path.step[i], to_last / path.step[i]) + 2);
  }
  if (!(low < high)) return {};
  auto first = static_cast<int>(low);
  auto end = static_cast<int>(high);
  while (first < end && !covers(size, path[first])) ++first;
  while (first < end && !covers(size, path[end - 1])) --end;
  return {first, end};
}

enum class Beyond { kZero, kEdge };

/// The nearest voxels.
template <class T>
BasicVolume<T> picked(const BasicVolumeView<T>& view, const Grid& onto, const VoxelMap& map,
                      Beyond beyond) {
  BasicVolume<T> result(onto);
  by_rows(onto, [&](int y, int z) {
    const Path path = path_of(map.affine, y, z);
    const auto [first, end] = part_within(view.size, path, onto.size[0]);
    T* row = &result(0, y, z);
    const auto pick = [row, path, view](int from, int to) {
      for (int x = from; x < to; ++x) row[x] = nearest(view, path[x]);
    };
    if (beyond == Beyond::kEdge) {
      pick(0, first);
      pick(end, onto.size[0]);
    }
    if (!map.whole || first == end) return pick(first, end);
    const Point p = path[first];
    const T* from = &view(p[0], p[1], p[2]);
    const Point& step = path.step;
    const auto stride =
        static_cast<std::ptrdiff_t>(step[0] + view.size[0] * (step[1] + view.size[1] * step[2]));
    if (stride == 1) {
      std::copy_n(from, end - first, row + first);
    } else {
      for (int x = 0; x < end - first; ++x) row[first + x] = from[x * stride];
    }
  });
  return result;
}

/// A volume's trilinear values along the rows of another grid. A coarse volume with the same axes
/// is first widened to those rows, so that each is then a blend of four.
class LinearRows {
 public:
  /// The volume must outlive it.
  LinearRows(const VolumeView& view, const Extent& onto, const Affine& map)
      : view_(view), map_(map) {
    constexpr double kParallel = 1e-4;  // Voxels, from one end of the grid to the other.
    const auto& m = map.rows;
    const double skew = (std::abs(m[1][0]) + std::abs(m[2][0])) * onto[0] +
                        std::abs(m[0][1]) * onto[1] + std::abs(m[0][2]) * onto[2];
    if (!(skew < kParallel) || 2.0 * view.size[1] * view.size[2] > 1.0 * onto[1] * onto[2]) return;
    wide_ = Volume(Grid{{onto[0], view.size[1], view.size[2]}});
    by_rows(wide_.grid, [&](int y, int z) {
      sample(view, {{m[0][3], 1.0 * y, 1.0 * z}, {m[0][0], 0, 0}}, row_of(wide_, y, z));
    });
  }

  void operator()(int y, int z, std::span<float> row) const {
    const Path path = path_of(map_, y, z);
    if (wide_.voxels.empty()) return sample(view_, path, row);
    const auto between = [&](int axis) {
      const int last = view_.size[axis] - 1;
      const double p = std::min(std::max(0.0, path.start[axis]), 1.0 * last);
      const auto low = static_cast<int>(p);
      return std::tuple(low, std::min(low + 1, last), static_cast<float>(p - low));
    };
    const auto [y0, y1, across] = between(1);
    const auto [z0, z1, up] = between(2);
    blend({&wide_(0, y0, z0), &wide_(0, y1, z0), &wide_(0, y0, z1), &wide_(0, y1, z1)}, across, up,
          row);
  }

 private:
  VolumeView view_;
  Affine map_;
  Volume wide_;
};

float heaviest_label(const Cell& cell) {
  float best = cell.voxel(0);
  bool uniform = true;
  for (int corner = 1; corner < 8; ++corner) uniform &= cell.voxel(corner) == best;
  if (uniform) return best;

  float most = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const float label = cell.voxel(corner);
    float weight = 0;
    for (int other = 0; other < 8; ++other) {
      if (cell.voxel(other) == label) weight += cell.weight(other);
    }
    if (weight > most || (weight == most && label < best)) {
      most = weight;
      best = label;
    }
  }
  return best;
}

void interpolate(const VolumeView& view, const Path& path, Interpolation interpolation,
                 std::span<float> row) {
  if (interpolation == Interpolation::kLinear) return sample(view, path, row);
  for (std::size_t x = 0; x < row.size(); ++x) {
    row[x] = interpolation == Interpolation::kNearest ? nearest(view, path[x])
                                                      : heaviest_label(Cell(view, path[x]));
  }
}

}  // namespace

Volume resample(const Volume& volume, const Grid& onto, const Affine& onto_world_to_volume_world,
                Interpolation interpolation) {
  const VoxelMap map(onto, onto_world_to_volume_world, volume.grid);
  if (map.whole || interpolation == Interpolation::kNearest)
    return picked(volume.view(), onto, map, Beyond::kEdge);
  Volume result(onto);
  by_rows(onto, [&](int y, int z) {
    interpolate(volume.view(), path_of(map.affine, y, z), interpolation, row_of(result, y, z));
  });
  return result;
}

void for_each_row(const Volume& volume, const Grid& onto,
                  const std::function<void(std::span<const float>, int, int)>& use) {
  const LinearRows rows(volume.view(), onto.size, VoxelMap(onto, {}, volume.grid).affine);
  by_rows(onto, [&, row = std::vector<float>(onto.size[0])](int y, int z) mutable {
    rows(y, z, row);
    use(row, y, z);
  });
}

Volume resample(const Volume& volume, const Grid& onto, const Warp& warp,
                const Affine& onto_world_to_volume_world, Interpolation interpolation) {
  // The warp's grid is coarse, so millimetres become the volume's voxels there.
  const Affine to_voxels = volume.grid.to_world.inverse() * onto_world_to_volume_world;
  Warp in_voxels = warp;
  for (int i = 0; i < 3; ++i) {
    const auto& by = to_voxels.rows[i];
    for (std::size_t at = 0; at < warp[0].voxels.size(); ++at) {
      in_voxels[i].voxels[at] = static_cast<float>(
          by[0] * warp[0].voxels[at] + by[1] * warp[1].voxels[at] + by[2] * warp[2].voxels[at]);
    }
  }
  const Affine to_warp = warp[0].grid.to_world.inverse() * onto.to_world;
  const auto rows_of = [&](int i) { return LinearRows(in_voxels[i].view(), onto.size, to_warp); };
  const std::array rows{rows_of(0), rows_of(1), rows_of(2)};
  const Affine unmoved = to_voxels * onto.to_world;

  Volume result(onto);
  by_rows(onto, [&, moves = zero_points(onto.size[0])](int y, int z) mutable {
    for (int i = 0; i < 3; ++i) rows[i](y, z, moves[i]);
    Path path = path_of(unmoved, y, z);
    path.moves = &moves;
    interpolate(volume.view(), path, interpolation, row_of(result, y, z));
  });
  return result;
}

Mask resample(const Mask& mask, const Grid& onto, const Affine& onto_world_to_mask_world) {
  return picked(mask.view(), onto, VoxelMap(onto, onto_world_to_mask_world, mask.grid),
                Beyond::kZero);
}

Mask extended(const Mask& mask, const Grid& onto) {
  return picked(mask.view(), onto, VoxelMap(onto, {}, mask.grid), Beyond::kEdge);
}

Mask field_of(const Grid& grid, const Grid& onto, const Affine& onto_world_to_grid_world) {
  const VoxelMap map(onto, onto_world_to_grid_world, grid);
  Mask result(onto);
  by_rows(onto, [&](int y, int z) {
    const auto [first, end] = part_within(grid.size, path_of(map.affine, y, z), onto.size[0]);
    std::ranges::fill(row_of(result, y, z).subspan(first, end - first), 1);
  });
  return result;
}

Grid canonical(const Grid& grid) {
  const Point spacing = grid.spacing();
  Grid best = grid;
  // The directions break ties, as at 45 degrees, in a way that ignores the storage order.
  std::tuple<double, std::array<Point, 3>> best_rank{-std::numeric_limits<double>::infinity(), {}};
  Extent order{0, 1, 2};
  do {
    Grid candidate = grid;
    Affine to_old{{}};
    double agreement = 0;
    std::array<Point, 3> directions;
    for (int axis = 0; axis < 3; ++axis) {
      const int old = order[axis];
      const double sign = grid.to_world.rows[axis][old] < 0 ? -1 : 1;
      candidate.size[axis] = grid.size[old];
      to_old.rows[old][axis] = sign;
      to_old.rows[old][3] = sign < 0 ? grid.size[old] - 1 : 0;
      for (int i = 0; i < 3; ++i) {
        directions[axis][i] = sign * grid.to_world.rows[i][old] / spacing[old];
      }
      agreement += directions[axis][axis];
    }
    candidate.to_world = grid.to_world * to_old;
    if (const std::tuple rank{agreement, directions}; rank > best_rank) {
      best_rank = rank;
      best = candidate;
    }
  } while (std::next_permutation(order.begin(), order.end()));
  return best;
}

Grid cropped(const Grid& grid, const Box& box) {
  Affine shift;
  for (int i = 0; i < 3; ++i) shift.rows[i][3] = box.origin[i];
  return {box.size, grid.to_world * shift, grid.space};
}

}  // namespace smalti
