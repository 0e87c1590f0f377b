#include <algorithm>
#include <cmath>

#include "core/execution.h"
#include "core/file_option.h"
#include "core/option_types.h"
#include "methods/synthesis/options.h"
#include "smalti/error.h"
#include "smalti/synthesis_files.h"
#include "smalti/volume_file.h"
#include "workflows/prepare/filters.h"
#include "workflows/prepare/head_mask.h"
#include "workflows/prepare/resample.h"
#include "workflows/synthesis/scan.h"

namespace smalti {
namespace synthesis {
namespace {

/// Whole numbers, in regions: in an image, noise leaves many voxels with no equal neighbour.
bool looks_like_labels(const Volume& volume) {
  if (std::ranges::any_of(volume.voxels, [](float v) { return v != std::trunc(v); })) return false;
  const Extent& size = volume.grid.size;
  Mask joined(volume.grid);
  for (int side = 0; side < 6; ++side) {
    for_each_shifted(size, side / 2, side % 2 * 2 - 1, [&](auto i, auto j) {
      joined.voxels[i] |= i != j && volume.voxels[i] == volume.voxels[j];
    });
  }
  const auto foreground = std::ranges::count_if(volume.voxels, [](float v) { return v != 0; });
  return std::ranges::count(joined.voxels, 0) <= foreground / 10;
}

OutputKind guess_kind(const Volume& result, const Volume& truth) {
  if (in_hounsfield_units(truth)) return OutputKind::kCt;
  return looks_like_labels(result) && looks_like_labels(truth) ? OutputKind::kLabels
                                                               : OutputKind::kMr;
}

ScoreReport score(const ScoreFiles& files, const Context& context) {
  Volume truth = read_volume(files.truth);
  Volume result = read_volume(files.result);
  if (!same_grid(canonical(result.grid), canonical(truth.grid))) {
    throw InputError(files.result + " and " + files.truth +
                     " lie on different grids: resample one onto the other first");
  }
  result = reordered(std::move(result), truth.grid);
  const OutputKind kind = files.kind ? *files.kind : guess_kind(result, truth);
  const Mask mask = !files.mask.empty()           ? read_mask(files.mask, truth.grid)
                    : kind == OutputKind::kLabels ? Mask(truth.grid, 1)
                                                  : head_mask(truth);
  if (kind != OutputKind::kLabels) {
    const auto scorer = kind == OutputKind::kCt ? score_ct : score_image;
    return {kind, scorer(result.view(), truth.view(), mask.view(), context)};
  }
  for (std::size_t i = 0; i < mask.voxels.size(); ++i) {
    if (mask.voxels[i] == 0) result.voxels[i] = truth.voxels[i] = 0;
  }
  return {kind, score_labels(result.view(), truth.view(), context)};
}

}  // namespace
}  // namespace synthesis

OptionTable option_table(ScoreFiles& files) {
  return {
      input_option("mask", "FILE", "Score its non-zero voxels, in place of the truth's head",
                   files.mask),
      synthesis::kind_option("What the volumes are; by default, what their values suggest",
                             files.kind),
  };
}

ScoreReport score_files(const ScoreFiles& files, const Context& context) {
  ScoreReport report;
  run_job(context, [&] { report = synthesis::score(files, context); });
  return report;
}

}  // namespace smalti
