#include "workflows/synthesis/mu_map.h"

#include <cmath>
#include <utility>

#include "core/execution.h"
#include "workflows/prepare/cell.h"
#include "workflows/prepare/filters.h"

namespace smalti::synthesis {
namespace {

constexpr double kFwhmInSigmas = 2.354820045;
constexpr double kCutInSigmas = 5;

}  // namespace

bool overlaps(const Grid& grid, const Grid& other) {
  const Affine map = grid.to_world.inverse() * other.to_world;
  for (int z = 0; z < other.size[2]; ++z) {
    for (int y = 0; y < other.size[1]; ++y) {
      for (int x = 0; x < other.size[0]; ++x) {
        if (covers(grid.size, map({1.0 * x, 1.0 * y, 1.0 * z}))) return true;
      }
    }
  }
  return false;
}

Volume averaged_onto(const Volume& volume, const Grid& onto) {
  const Affine map = volume.grid.to_world.inverse() * onto.to_world;
  // Samples lie at most one of the volume's voxels apart, so that none is skipped.
  const Point edges = Grid{onto.size, map}.spacing();
  Extent samples;
  for (int i = 0; i < 3; ++i) {
    samples[i] = static_cast<int>(std::clamp(std::ceil(edges[i] - 0.01), 1.0, 256.0));
  }
  std::vector<Point> offsets;
  const Point origin = map({});
  for_each_voxel({{}, samples}, [&](int x, int y, int z) {
    const Point p = map(
        {(x + 0.5) / samples[0] - 0.5, (y + 0.5) / samples[1] - 0.5, (z + 0.5) / samples[2] - 0.5});
    offsets.push_back({p[0] - origin[0], p[1] - origin[1], p[2] - origin[2]});
  });

  const VolumeView view = volume.view();
  const double reach = (edges[0] + edges[1] + edges[2] + 1) / 2;
  const auto mean_round = [&](const Point& centre) {
    // Most of a PET's field lies far outside a head scan.
    for (int i = 0; i < 3; ++i) {
      if (centre[i] < -reach || centre[i] > view.size[i] - 1 + reach) return 0.0;
    }
    double sum = 0;
    for (const Point& offset : offsets) {
      const Point p{centre[0] + offset[0], centre[1] + offset[1], centre[2] + offset[2]};
      if (covers(view.size, p)) sum += Cell(view, p).value();
    }
    return sum / static_cast<double>(offsets.size());
  };
  Volume result(onto);
  parallel_for(onto.size[2], [&](std::size_t slice) {
    for_each_voxel(
        {{0, 0, static_cast<int>(slice)}, {onto.size[0], onto.size[1], 1}},
        [&](int x, int y, int z) {
          result(x, y, z) = static_cast<float>(mean_round(map({1.0 * x, 1.0 * y, 1.0 * z})));
        });
  });
  return result;
}

Volume make_mu_map(const Volume& ct, const MuMap& wanted, const Grid& onto,
                   const Context& context) {
  Volume map;
  map.grid = ct.grid;
  map.voxels = attenuation(ct.voxels, wanted.attenuation, {.threads = context.threads});
  if (wanted.fwhm > 0) map = blurred(std::move(map), wanted.fwhm / kFwhmInSigmas, kCutInSigmas);
  if (!same_grid(map.grid, onto)) return averaged_onto(map, onto);
  map.grid = onto;
  return map;
}

}  // namespace smalti::synthesis
