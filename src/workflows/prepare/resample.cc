#include "workflows/prepare/resample.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "core/execution.h"
#include "workflows/prepare/cell.h"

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

/// Calls a copy of fill(row, y, z) for each row of the result; it may keep buffers in itself.
template <class T, class Fill>
BasicVolume<T> by_rows(const Grid& onto, const Fill& fill) {
  BasicVolume<T> result(onto);
  if (result.voxels.empty()) return result;
  parallel_for(onto.size[2], [&](std::size_t slice) {
    const auto z = static_cast<int>(slice);
    Fill own = fill;
    for (int y = 0; y < onto.size[1]; ++y) own(&result(0, y, z), y, z);
  });
  return result;
}

Point step_along_x(const Affine& map) { return {map.rows[0][0], map.rows[1][0], map.rows[2][0]}; }

Point along(const Point& start, const Point& step, double count) {
  return {start[0] + count * step[0], start[1] + count * step[1], start[2] + count * step[2]};
}

/// The nearest voxels, or beyond(position) where the volume has none.
template <class T, class Beyond>
BasicVolume<T> picked(const BasicVolumeView<T>& view, const Grid& onto, const VoxelMap& map,
                      Beyond beyond) {
  const Point step = step_along_x(map.affine);
  return by_rows<T>(onto, [&, view, step](T* row, int y, int z) {
    const Point start = map.affine({0, 1.0 * y, 1.0 * z});
    const auto within = [&](int x) { return covers(view.size, along(start, step, x)); };
    int first = 0;
    int last = onto.size[0] - 1;
    for (; first <= last && !within(first); ++first) row[first] = beyond(along(start, step, first));
    for (; first <= last && !within(last); --last) row[last] = beyond(along(start, step, last));
    if (!map.whole) {
      for (int x = first; x <= last; ++x) row[x] = nearest(view, along(start, step, x));
    } else if (first <= last) {
      const Point p = along(start, step, first);
      const T* from = &view(p[0], p[1], p[2]);
      const auto stride =
          static_cast<std::ptrdiff_t>(step[0] + view.size[0] * (step[1] + view.size[1] * step[2]));
      for (int x = 0; x <= last - first; ++x) row[first + x] = from[x * stride];
    }
  });
}

/// Where each voxel of a row lies in the volume, axis by axis.
using Positions = std::array<std::vector<float>, 3>;

/// Trilinear values. The positions become fractions, in loops that vectorise.
void interpolate_row(const VolumeView& view, Positions& positions, std::vector<int>& corners,
                     float* row) {
  const auto width = std::ssize(corners);
  std::ranges::fill(corners, 0);
  std::array<std::ptrdiff_t, 3> steps{};
  std::ptrdiff_t stride = 1;
  for (int i = 0; i < 3; stride *= view.size[i++]) {
    const auto last = static_cast<float>(view.size[i] - 1);
    const float last_low = std::max(last - 1, 0.0F);
    steps[i] = last > 0 ? stride : 0;
    const auto step = static_cast<int>(steps[i]);
    float* at = positions[i].data();
    int* corner = corners.data();
    for (std::ptrdiff_t x = 0; x < width; ++x) {
      const float p = std::min(std::max(0.0F, at[x]), last);
      const auto low = static_cast<int>(std::min(p, last_low));
      corner[x] += low * step;
      at[x] = p - static_cast<float>(low);
    }
  }
  const auto mix = [](float low, float high, float share) { return low + share * (high - low); };
  for (std::ptrdiff_t x = 0; x < width; ++x) {
    const auto edge = [&](const float* v) { return mix(v[0], v[steps[0]], positions[0][x]); };
    const auto face = [&](const float* v) {
      return mix(edge(v), edge(v + steps[1]), positions[1][x]);
    };
    const float* corner = view.data + corners[x];
    row[x] = mix(face(corner), face(corner + steps[2]), positions[2][x]);
  }
}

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

/// The volume's values at the positions that place(y, z, positions) gives for each row.
template <class Place>
Volume interpolate(const VolumeView& view, const Grid& onto, Interpolation interpolation,
                   Place place) {
  const std::vector<float> blank(onto.size[0]);
  return by_rows<float>(
      onto, [=, positions = Positions{blank, blank, blank},
             corners = std::vector<int>(blank.size())](float* row, int y, int z) mutable {
        place(y, z, positions);
        if (interpolation == Interpolation::kLinear)
          return interpolate_row(view, positions, corners, row);
        for (std::size_t x = 0; x < corners.size(); ++x) {
          const Point p{positions[0][x], positions[1][x], positions[2][x]};
          row[x] = interpolation == Interpolation::kNearest ? nearest(view, p)
                                                            : heaviest_label(Cell(view, p));
        }
      });
}

/// Sets the positions from `first` up to `last` to start + x step.
void fill_line(Positions& positions, int first, int last, const Point& start, const Point& step) {
  for (int i = 0; i < 3; ++i) {
    float* at = positions[i].data();
    for (int x = first; x < last; ++x) at[x] = static_cast<float>(start[i] + x * step[i]);
  }
}

}  // namespace

Volume resample(const Volume& volume, const Grid& onto, const Affine& onto_world_to_volume_world,
                Interpolation interpolation) {
  const VoxelMap map(onto, onto_world_to_volume_world, volume.grid);
  const VolumeView view = volume.view();
  if (map.whole || interpolation == Interpolation::kNearest) {
    return picked(view, onto, map, [view](const Point& p) { return nearest(view, p); });
  }
  return interpolate(view, onto, interpolation, [&](int y, int z, Positions& positions) {
    fill_line(positions, 0, onto.size[0], map.affine({0, 1.0 * y, 1.0 * z}),
              step_along_x(map.affine));
  });
}

Volume resample(const Volume& volume, const Grid& onto, const Warp& warp,
                const Affine& onto_world_to_volume_world, Interpolation interpolation) {
  // The warp's grid is coarse, so millimetres become the volume's voxels there.
  const Affine to_voxels = volume.grid.to_world.inverse() * onto_world_to_volume_world;
  const Point origin = to_voxels({});
  Warp moves = warp;
  for (std::size_t at = 0; at < moves[0].voxels.size(); ++at) {
    const Point moved = to_voxels({warp[0].voxels[at], warp[1].voxels[at], warp[2].voxels[at]});
    for (int i = 0; i < 3; ++i) moves[i].voxels[at] = static_cast<float>(moved[i] - origin[i]);
  }
  const Affine unmoved = to_voxels * onto.to_world;
  const Affine to_warp = warp[0].grid.to_world.inverse() * onto.to_world;
  // Along a row that follows the warp's own, the move is linear between the warp's voxels, so it is
  // looked up there alone. Any other row has a knot at each voxel.
  const Point warp_step = step_along_x(to_warp);
  constexpr double kParallel = 1e-5;
  const bool coarser = warp_step[0] > kParallel && warp_step[0] < 1 &&
                       std::abs(warp_step[1]) + std::abs(warp_step[2]) < kParallel;
  const double pitch = coarser ? 1 / warp_step[0] : 1;

  return interpolate(volume.view(), onto, interpolation, [&](int y, int z, Positions& positions) {
    const Point in_warp = to_warp({0, 1.0 * y, 1.0 * z});
    const Point in_volume = unmoved({0, 1.0 * y, 1.0 * z});
    const auto position = [&](double x) {
      const Cell cell(moves[0].view(), along(in_warp, warp_step, x));
      Point p = along(in_volume, step_along_x(unmoved), x);
      for (int i = 0; i < 3; ++i) p[i] += cell.in(moves[i].view(), moves[0].view()).value();
      return p;
    };
    double knot = coarser ? (std::floor(in_warp[0]) - in_warp[0]) * pitch : 0;
    Point from = position(knot);
    for (int x = 0; x < onto.size[0]; knot += pitch) {
      const Point to = position(knot + pitch);
      const Point step = along({}, along(to, from, -1), 1 / pitch);
      const int end = std::min(static_cast<int>(knot + pitch) + 1, onto.size[0]);
      fill_line(positions, std::exchange(x, end), end, along(from, step, -knot), step);
      from = to;
    }
  });
}

Mask resample(const Mask& mask, const Grid& onto, const Affine& onto_world_to_mask_world) {
  return picked(mask.view(), onto, VoxelMap(onto, onto_world_to_mask_world, mask.grid),
                [](const Point&) { return std::uint8_t{0}; });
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
