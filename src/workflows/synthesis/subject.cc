#include "workflows/synthesis/subject.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/execution.h"
#include "methods/synthesis/job.h"
#include "methods/synthesis/options.h"
#include "methods/synthesis/tiles.h"
#include "smalti/error.h"
#include "workflows/prepare/bias_field.h"
#include "workflows/prepare/head_mask.h"
#include "workflows/prepare/resample.h"
#include "workflows/synthesis/patch_choice.h"
#include "workflows/synthesis/scan.h"

namespace smalti::synthesis {
namespace {

/// Scanners pad a CT outside their field of view with values far below that of air.
constexpr float kLowestAir = -1024;

Distribution corrected(Volume& volume, const Mask& head) {
  if (!in_hounsfield_units(volume)) correct_bias(volume, head);
  return {volume, head};
}

/// Which voxels of the source's grid the output's reaches. Throws InputError if none.
Mask coverage(const Grid& output, const Grid& source, const Affine& to_output,
              const std::filesystem::path& path) {
  Mask covered = resample(Mask(output, 1), source, to_output);
  if (bounding_box(covered.view(), {{}, source.size}).empty()) {
    throw InputError(path.string() + ": by its header it lies outside the subject's other scan");
  }
  return covered;
}

/// Label files are often cropped to their labels, so beyond the file's edge there are none.
Volume labels_on(const Volume& labels, const Grid& grid, const std::filesystem::path& path) {
  const Mask covered = coverage(labels.grid, grid, {}, path);
  Volume result = resample(labels, grid, {}, Interpolation::kLabel);
  for (std::size_t i = 0; i < result.voxels.size(); ++i) {
    if (covered.voxels[i] == 0) result.voxels[i] = 0;
  }
  return result;
}

/// 1 where the subject's head has no output, on the source's grid; nothing if there is no such
/// part.
std::optional<Volume> find_gaps(const Source& source, const Mask& covered, SubjectReport& report) {
  Volume gaps(source.volume.grid);
  double head = 0;
  double missing = 0;
  for (std::size_t i = 0; i < gaps.voxels.size(); ++i) {
    if (source.head.voxels[i] == 0) continue;
    ++head;
    if (covered.voxels[i] == 0) missing += gaps.voxels[i] = 1;
  }
  report.coverage = 1 - missing / head;
  return missing > 0 ? std::optional(std::move(gaps)) : std::nullopt;
}

/// Whether the subject's voxels can be used as they are. Interpolation would blur them, and the
/// search absorbs so small an offset.
bool nearly_aligned(const Registration& fit, const Grid& source, const Grid& target) {
  return same_grid(source, target) && fit.displacement < 2 * std::ranges::min(target.spacing());
}

Volume read_output(const std::filesystem::path& path, OutputKind kind, const Grid& source) {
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
    if (!same_grid(output.grid, source)) output = labels_on(output, source, path);
  }
  return output;
}

/// Swaps left and right.
constexpr Affine kMirror{{{{-1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};

/// The fit of the source's mirror image, as a map to the source itself.
Registration align_mirrored(const Source& source, const Target& target) {
  Grid grid = source.volume.grid;
  grid.to_world = kMirror * grid.to_world;
  grid = canonical(grid);
  Registration fit =
      target.registration.align(resample(source.volume, grid, kMirror, Interpolation::kNearest),
                                resample(source.head, grid, kMirror), Model::kAffine);
  fit.to_moving = kMirror * fit.to_moving;
  return fit;
}

/// A CT hangs on dark against not dark, and hardly on how bright fat, fluid or a lesion is.
void emphasise(Volume& volume, const Distribution& target, const SynthesisOptions& options) {
  if (options.preset == Preset::kDefault && options.kind == OutputKind::kCt)
    compress(volume, 1.5F * target.level());
}

void match_intensities(Volume& volume, const Source& source, const Target& target,
                       const SynthesisOptions& options) {
  const Distribution& wanted = target.scan.values;
  if (options.preset == Preset::kPaper || options.kind == OutputKind::kLabels) {
    match_histogram(volume, source.values, wanted);
  } else {
    multiply(volume, wanted.level() / source.values.level());
  }
  emphasise(volume, wanted, options);
}

}  // namespace

Source::Source(const std::filesystem::path& path)
    : volume(read_scan(path)), head(head_mask(volume)), values(corrected(volume, head)) {
  if (values.empty()) throw InputError(path.string() + ": no head was found in it");
}

Target::Target(const SynthesisFiles& files, const SynthesisOptions& options)
    : scan(files.target), registration(scan.volume, scan.head) {
  const Grid& grid = scan.volume.grid;
  const Mask whole = files.mask.empty() ? scan.head : read_mask(files.mask, grid);
  box = bounding_box(whole.view(), {{}, grid.size})
            .grown(radius(search_size(options.search, grid.spacing())))
            .grown(radius(patch_size(options.patch.value_or(kWidestChosenPatch), grid.spacing())))
            .clipped(grid.size);
  mask = resample(whole, cropped(grid, box), {});
  matched = resample(scan.volume, mask.grid, {}, Interpolation::kNearest);
  emphasise(matched, scan.values, options);
}

Placement choose_placement(const SynthesisOptions& options, bool aligned, std::size_t subjects) {
  if (aligned) return {Model::kHeaders};
  if (options.preset == Preset::kPaper) return {Model::kRigid};
  // A warp follows the intensities and an affine map keeps the subject's own shapes; their errors
  // differ. Labels may tell left from right, so only images are mirrored.
  if (options.kind == OutputKind::kLabels) return {.also_unwarped = true};
  constexpr std::size_t kEnoughSubjects = 8;
  return {.also_mirrored = subjects < kEnoughSubjects};
}

Subject prepare_subject(const SubjectFiles& files, const Target& target, const Placement& placement,
                        const SynthesisOptions& options, const Context& context) {
  const Source source(files.source);
  const Volume output = read_output(files.output, *options.kind, source.volume.grid);
  throw_if_cancelled(context);

  Registration fit = target.registration.align(source.volume, source.head, placement.model);
  Subject subject;
  subject.report = {files.name, fit.similarity, fit.resemblance};
  subject.source_is_ct = in_hounsfield_units(source.volume);
  if (fit.failure) {
    subject.report.failure = "it could not be aligned with the target: " + *fit.failure;
    return subject;
  }
  Affine to_output;
  if (placement.model != Model::kHeaders && !same_grid(output.grid, source.volume.grid)) {
    const Registration own = align_contrasts(source.volume, source.head, output);
    if (own.failure) {
      subject.report.failure = fmt::format("its {} could not be aligned with its {}: {}",
                                           files.output.filename().string(),
                                           files.source.filename().string(), *own.failure);
      return subject;
    }
    to_output = own.to_moving;
  }

  std::optional<Volume> gaps;
  if (!same_grid(output.grid, source.volume.grid)) {
    gaps = find_gaps(source, coverage(output.grid, source.volume.grid, to_output, files.output),
                     subject.report);
  }

  const Mask head = resample(source.head, output.grid, to_output.inverse());
  if (options.kind == OutputKind::kMr) subject.output_level = Distribution(output, head).level();
  const Distribution outside(output, head, false);
  subject.background = outside.empty() ? std::ranges::min(output.voxels) : outside.quantile(0.5);

  const auto add_view = [&] {
    throw_if_cancelled(context);
    const auto placed = [&](const Volume& volume, const Affine& map, Interpolation interpolation) {
      return fit.warp ? resample(volume, target.mask.grid, *fit.warp, map, interpolation)
                      : resample(volume, target.mask.grid, map, interpolation);
    };
    View view{placed(source.volume, fit.to_moving, Interpolation::kLinear),
              placed(output, to_output * fit.to_moving,
                     options.kind == OutputKind::kLabels ? Interpolation::kLabel
                                                         : Interpolation::kLinear)};
    match_intensities(view.source, source, target, options);
    if (gaps) {
      // Far from any intensity of the target, so that no patch matches where there is no output.
      const float unlike = -10 * target.scan.values.level();
      const Volume placed_gaps = placed(*gaps, fit.to_moving, Interpolation::kNearest);
      for (std::size_t i = 0; i < placed_gaps.voxels.size(); ++i) {
        if (placed_gaps.voxels[i] != 0) view.source.voxels[i] = unlike;
      }
    }
    subject.views.push_back(std::move(view));
  };
  if (placement.also_unwarped) {
    add_view();
    fit.warp.reset();
  }
  if (placement.model == Model::kWarped &&
      nearly_aligned(fit, source.volume.grid, target.scan.volume.grid)) {
    fit = {};
  }
  add_view();
  if (placement.also_mirrored) {
    fit = align_mirrored(source, target);
    if (!fit.failure) add_view();
  }
  return subject;
}

}  // namespace smalti::synthesis
