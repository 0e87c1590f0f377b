#include "workflows/synthesis/pair.h"

#include <fmt/format.h>

#include <algorithm>

#include "methods/synthesis/tiles.h"
#include "smalti/error.h"
#include "workflows/prepare/registration.h"
#include "workflows/synthesis/scan.h"

namespace smalti::synthesis {
namespace {

/// Scanners pad a CT outside their field of view with values far below that of air.
constexpr float kLowestAir = -1024;

Volume read_output(const std::filesystem::path& path, OutputKind kind) {
  Volume output = read_scan(path);
  if (kind == OutputKind::kCt) {
    for (float& voxel : output.voxels) voxel = std::max(voxel, kLowestAir);
  } else if (kind == OutputKind::kLabels) {
    try {
      const VolumeView view = output.view();
      labels_in({&view, 1}, {{}, view.size});
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", path.string(), error.what()));
    }
  }
  return output;
}

}  // namespace

Pair read_pair(const SubjectFiles& files, OutputKind kind, Pairing pairing) {
  Pair pair{read_source(files.sources, pairing == Pairing::kNever),
            read_output(files.output, kind)};
  const Source& source = pair.source;
  const Grid& grid = source.volume.grid;
  const bool one_grid = same_grid(pair.output.grid, grid);
  if (kind != OutputKind::kLabels &&
      (pairing == Pairing::kAlways || (pairing == Pairing::kIfGridsDiffer && !one_grid))) {
    const Registration fit = align_contrasts(source.volume, source.head, pair.output);
    if (fit.failure) {
      pair.failure = fmt::format("its {} could not be aligned with its {}: {}",
                                 files.output.filename().string(),
                                 files.sources[0].filename().string(), *fit.failure);
      return pair;
    }
    pair.output.grid.to_world = fit.to_moving.inverse() * pair.output.grid.to_world;
    pair.moved = fit.displacement;
  }
  pair.output.grid.space = grid.space;
  if (one_grid) return pair;

  const Mask covered = coverage(pair);
  if (bounding_box(covered.view(), {{}, grid.size}).empty()) {
    throw InputError(files.output.string() +
                     ": by its header it lies outside the subject's other scan");
  }
  if (kind == OutputKind::kLabels) {
    // Label files are often cropped to their labels, so beyond the file's edge there are none.
    pair.output = resample(pair.output, grid, {}, Interpolation::kLabel);
    for (std::size_t i = 0; i < covered.voxels.size(); ++i) {
      if (covered.voxels[i] == 0) pair.output.voxels[i] = 0;
    }
  }
  return pair;
}

Mask coverage(const Pair& pair) { return field_of(pair.output.grid, pair.source.volume.grid); }

float background_of(const Volume& output, const Mask& head) {
  const Distribution outside(output, head, false);
  return outside.empty() ? std::ranges::min(output.voxels) : outside.quantile(0.5);
}

}  // namespace smalti::synthesis
