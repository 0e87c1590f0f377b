#include "workflows/prepare/resample.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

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

/// Sets each voxel of `onto` to value_at(its position under the map).
template <class T, class ValueAt>
BasicVolume<T> gather(const Grid& onto, const Affine& map, const ValueAt& value_at) {
  BasicVolume<T> result(onto);
  if (result.voxels.empty()) return result;
  parallel_for(onto.size[2], [&](std::size_t slice) {
    // Copies, which the compiler can keep in registers across the stores.
    const auto z = static_cast<int>(slice);
    const int width = onto.size[0];
    const Point step{map.rows[0][0], map.rows[1][0], map.rows[2][0]};
    const ValueAt at = value_at;
    for (int y = 0; y < onto.size[1]; ++y) {
      Point p = map({0, 1.0 * y, 1.0 * z});
      T* row = &result(0, y, z);
      for (int x = 0; x < width; ++x) {
        row[x] = at(p);
        p = {p[0] + step[0], p[1] + step[1], p[2] + step[2]};
      }
    }
  });
  return result;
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

/// Sets each voxel of `onto` to the volume's value at place(its position under the map).
template <class Place>
Volume interpolate(const VolumeView& view, const Grid& onto, const Affine& map,
                   Interpolation interpolation, const Place& place) {
  if (interpolation == Interpolation::kNearest) {
    return gather<float>(onto, map, [=](const Point& p) { return nearest(view, place(p)); });
  }
  if (interpolation == Interpolation::kLabel) {
    return gather<float>(onto, map,
                         [=](const Point& p) { return heaviest_label(Cell(view, place(p))); });
  }
  return gather<float>(onto, map, [=](const Point& p) { return Cell(view, place(p)).value(); });
}

}  // namespace

Volume resample(const Volume& volume, const Grid& onto, const Affine& onto_world_to_volume_world,
                Interpolation interpolation) {
  const VoxelMap map(onto, onto_world_to_volume_world, volume.grid);
  return interpolate(volume.view(), onto, map.affine,
                     map.whole ? Interpolation::kNearest : interpolation,
                     [](const Point& p) { return p; });
}

Volume resample(const Volume& volume, const Grid& onto, const Warp& warp,
                const Affine& onto_world_to_volume_world, Interpolation interpolation) {
  // The warp's grid is coarse, so millimetres become the volume's voxels there.
  const Grid& grid = warp[0].grid;
  const Affine to_voxels = volume.grid.to_world.inverse() * onto_world_to_volume_world;
  const Point origin = to_voxels({});
  Warp moves = warp;
  for (std::size_t at = 0; at < moves[0].voxels.size(); ++at) {
    const Point moved = to_voxels({warp[0].voxels[at], warp[1].voxels[at], warp[2].voxels[at]});
    for (int i = 0; i < 3; ++i) moves[i].voxels[at] = static_cast<float>(moved[i] - origin[i]);
  }
  const auto place =
      [unmoved = to_voxels * grid.to_world,
       parts = std::array{moves[0].view(), moves[1].view(), moves[2].view()}](const Point& p) {
        const Cell cell(parts[0], p);
        Point q = unmoved(p);
        for (int i = 0; i < 3; ++i) q[i] += cell.in(parts[i], parts[0]).value();
        return q;
      };
  return interpolate(volume.view(), onto, grid.to_world.inverse() * onto.to_world, interpolation,
                     place);
}

Mask resample(const Mask& mask, const Grid& onto, const Affine& onto_world_to_mask_world) {
  const VoxelMap map(onto, onto_world_to_mask_world, mask.grid);
  return gather<std::uint8_t>(onto, map.affine, [view = mask.view()](const Point& p) {
    return covers(view.size, p) ? nearest(view, p) : std::uint8_t{0};
  });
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
