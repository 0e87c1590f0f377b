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
#include "workflows/synthesis/scan.h"

namespace smalti::synthesis {
namespace {

/// Scanners pad a CT outside their field of view with values far below that of air.
constexpr float kLowestAir = -1024;

Distribution corrected(Volume& volume, const Mask& head) {
  if (!in_hounsfield_units(volume) && !getenv("NON4")) correct_bias(volume, head);
  return {volume, head};
}

/// Label files are often cropped to their labels, so beyond the file's edge there are none.
Volume labels_on(const Volume& labels, const Grid& grid, const std::filesystem::path& path) {
  const Mask covered = resample(Mask(labels.grid, 1), grid, {});
  if (bounding_box(covered.view(), {{}, grid.size}).empty()) {
    throw InputError(path.string() + ": by its header it lies outside the subject's scan");
  }
  Volume result = resample(labels, grid, {}, Interpolation::kLabel);
  for (std::size_t i = 0; i < result.voxels.size(); ++i) {
    if (covered.voxels[i] == 0) result.voxels[i] = 0;
  }
  return result;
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
            .grown(radius(patch_size(options.patch, grid.spacing())))
            .clipped(grid.size);
  mask = resample(whole, cropped(grid, box), {});
}

Subject prepare_subject(const SubjectFiles& files, const Target& target, bool aligned,
                        const SynthesisOptions& options, const Context& context) {
  const bool paper = options.preset == Preset::kPaper;
  const Source source(files.source);
  Volume output = read_output(files.output, *options.kind, source.volume.grid);
  throw_if_cancelled(context);

  const Registration fit = target.registration.align(
      source.volume, source.head, aligned ? Model::kHeaders : paper ? Model::kRigid : Model::kAffine);
  Subject subject;
  subject.report = {files.name, fit.similarity, fit.resemblance, {}};
  if (fit.failure) {
    subject.report.failure = "it could not be aligned with the target: " + *fit.failure;
    return subject;
  }
  Affine to_output;
  if (!aligned && !same_grid(output.grid, source.volume.grid)) {
    const Registration own = align_contrasts(source.volume, source.head, output);
    if (own.failure) {
      subject.report.failure =
          fmt::format("its {} could not be aligned with its {}: {}", files.output.filename().string(),
                      files.source.filename().string(), *own.failure);
      return subject;
    }
    to_output = own.to_moving;
  }
  throw_if_cancelled(context);

  const Mask head = resample(source.head, output.grid, to_output.inverse());
  if (options.kind == OutputKind::kMr) {
    if (getenv("OUTN4")) correct_bias(output, head);
    subject.output_level = Distribution(output, head).level();
  }
  const Distribution outside(output, head, false);
  subject.background = outside.empty() ? std::ranges::min(output.voxels) : outside.quantile(0.5);

  const Grid& grid = target.mask.grid;
  subject.source = resample(source.volume, grid, fit.to_moving, Interpolation::kLinear);
  if (paper || getenv("HIST")) {
    match_histogram(subject.source, source.values, target.scan.values);
  } else {
    multiply(subject.source, target.scan.values.level() / source.values.level());
  }
  subject.output =
      resample(output, grid, to_output * fit.to_moving,
               options.kind == OutputKind::kLabels ? Interpolation::kLabel : Interpolation::kLinear);
  return subject;
}

}  // namespace smalti::synthesis
