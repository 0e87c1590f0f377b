#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/execution.h"
#include "core/file_option.h"
#include "core/memory.h"
#include "core/option_types.h"
#include "io/output_file.h"
#include "methods/synthesis/options.h"
#include "methods/synthesis/tiles.h"
#include "smalti/devices.h"
#include "smalti/error.h"
#include "smalti/synthesis_files.h"
#include "smalti/volume_file.h"
#include "workflows/prepare/resample.h"
#include "workflows/synthesis/likeness.h"
#include "workflows/synthesis/patch_choice.h"
#include "workflows/synthesis/result_files.h"
#include "workflows/synthesis/scan.h"
#include "workflows/synthesis/votes.h"

namespace smalti {

OptionTable option_table(SynthesisFiles& files) {
  const OptionTable names = synthesis::name_options(files.from, files.to);
  OptionTable table{
      input_option("atlas", "DIR", "A folder of subjects, a CSV list of them, or a prepared atlas",
                   files.atlas),
      names[0],
      names[1],
      output_option("output", "FILE", "The result: .nii, .nii.gz, .nrrd, .mha or DICOM-FOLDER/",
                    files.output),
      text_option("series", "CHOICE", "Which of a DICOM target's series: a number, or words",
                  files.series),
      output_option("uncertainty", "FILE", "Also write how much the votes disagree",
                    files.uncertainty),
      output_option("probabilities", "FILE",
                    "Also write each label's share of the votes, as 4-D NIfTI",
                    files.probabilities),
      input_option("mask", "FILE", "Synthesise its non-zero voxels, in place of the head",
                   files.mask),
      synthesis::aligned_option(files.aligned),
      flag_option("accept-unlike", "Go on with a target that resembles no atlas subject",
                  files.accept_unlike),
      flag_option("force", "Replace outputs that exist", files.force),
  };
  std::ranges::move(option_table(files.mu_map), std::back_inserter(table));
  return table;
}

namespace synthesis {
namespace {

namespace fs = std::filesystem;

void check_request(const SynthesisFiles& files, const AtlasContents& contents,
                   const SynthesisOptions& options, const Context& context) {
  if (const std::size_t given = 1 + files.more_targets.size(); given != contents.from.size()) {
    throw InputError(fmt::format("give one target for each name in --from ({}), not {}",
                                 fmt::join(contents.from, ","), given));
  }
  if (!files.more_targets.empty()) check_several_contrasts(options, context);
  if (!files.uncertainty.empty()) check_volume_output(files.uncertainty);
  if (!files.probabilities.empty()) {
    if (options.kind != OutputKind::kLabels)
      throw InputError("--probabilities needs --kind labels");
    check_volumes_output(files.probabilities);
  }
}

std::vector<fs::path> target_scans(const SynthesisFiles& files) {
  std::vector<fs::path> scans{files.target};
  scans.insert(scans.end(), files.more_targets.begin(), files.more_targets.end());
  return scans;
}

std::vector<fs::path> input_files(const SynthesisFiles& files, const Atlas& atlas) {
  std::vector<fs::path> inputs = atlas.inputs();
  const auto add = [&](const fs::path& path) {
    std::ranges::copy(volume_files(path), std::back_inserter(inputs));
  };
  std::ranges::for_each(target_scans(files), add);
  if (!files.mask.empty()) add(files.mask);
  if (!files.mu_map.reference.empty()) add(files.mu_map.reference);
  return inputs;
}

Target read_target(const SynthesisFiles& files, const SynthesisOptions& options) {
  Source scan = read_source(target_scans(files), files.aligned);
  std::optional<Mask> wanted;
  if (!files.mask.empty()) wanted = read_mask(files.mask, scan.volume.grid);
  return {std::move(scan), wanted, options};
}

/// The bytes of so many volumes of results, on the mask's grid and again on the scan's.
double result_memory(const Target& target, std::size_t volumes) {
  return static_cast<double>(
      volumes * (target.mask.voxels.size() + target.scan.volume.voxels.size()) * sizeof(float));
}

/// The number of labels is known only once the subjects are read.
void check_probabilities_memory(const SynthesisFiles& files, const Target& target,
                                const SynthesisInput& input) {
  if (files.probabilities.empty()) return;
  const std::size_t labels = labels_in(input.outputs, {{}, input.target.size}).size();
  const std::size_t held = (1 + target.matched.size()) * input.outputs.size();
  require_memory(result_memory(target, 3 + labels) +
                     static_cast<double>(held * target.mask.voxels.size() * sizeof(float)),
                 fmt::format("{}, with {} labels,", files.probabilities, labels));
}

VoxelType label_type(const std::vector<int>& labels) {
  if (labels.front() >= 0 && labels.back() <= UINT8_MAX) return VoxelType::kUint8;
  const bool small = labels.front() >= INT16_MIN && labels.back() <= INT16_MAX;
  return small ? VoxelType::kInt16 : VoxelType::kInt32;
}

void write_results(const SynthesisFiles& files, const Target& target, const Grid& stored,
                   float background, SynthesisResult& result, ResultFiles& results,
                   OutputFiles& outputs, const Context& context) {
  const auto on_stored_grid = [&](std::vector<float>&& voxels, float outside) {
    return reordered(target.whole(std::exchange(voxels, {}), outside), stored);
  };
  results.write(on_stored_grid(std::move(result.voxels), background),
                result.labels.empty() ? VoxelType::kFloat32 : label_type(result.labels), context);
  if (!files.uncertainty.empty()) {
    write_volume(outputs.stage(files.uncertainty),
                 on_stored_grid(std::move(result.uncertainty), 0));
  }
  if (!files.probabilities.empty()) {
    std::vector<Volume> volumes;
    volumes.reserve(result.labels.size());
    for (std::size_t i = 0; i < result.labels.size(); ++i) {
      volumes.push_back(on_stored_grid(std::move(result.probabilities[i]),
                                       static_cast<float>(result.labels[i]) == background ? 1 : 0));
    }
    write_volumes(outputs.stage(files.probabilities), volumes);
  }
}

SynthesisReport run(const SynthesisFiles& files, SynthesisOptions options, const Context& context) {
  const Stopwatch stopwatch;
  const Atlas atlas(files.atlas, {files.from, files.to, options.kind}, files.aligned);
  settle_options(options, atlas, files.aligned);
  check_request(files, atlas.contents(), options, context);
  OutputFiles outputs(files.force, input_files(files, atlas));
  const Grid stored = read_grid(files.target);
  ResultFiles results(files, *options.kind, stored, outputs);
  for (const std::string& path : {files.uncertainty, files.probabilities}) {
    if (!path.empty()) outputs.declare(path);
  }
  require_device(context.device);

  const Grid grid = canonical(stored);
  for (std::optional<Window>* window : {&options.search, &options.patch}) {
    if (*window) (*window)->size = along_axes((*window)->size, stored, grid);
  }
  const std::size_t voters = atlas.size();
  const Placement placement = choose_placement(options, files.aligned, voters);
  const Target target = read_target(files, options);
  require_memory(
      placing_memory(atlas, target, voters * placement.views(), context) + result_memory(target, 3),
      fmt::format("an atlas of {} subjects on this target's grid", voters));
  const Aligner aligner(atlas, target, placement.model);
  std::vector<Subject> subjects(voters);
  Progress progress(context, "preparing scans", voters);
  parallel_for(voters, [&](std::size_t i) {
    subjects[i] = place_subject(atlas, i, target, aligner, placement, options, context);
    progress.advance();
  });

  SynthesisReport report;
  report.warnings = check_likeness(files, atlas.contents(), target, subjects);
  report.registrations = aligner.searches();
  for (const Subject& subject : subjects) report.subjects.push_back(subject.report);
  if (const std::optional<std::size_t> own = atlas.find(files.target)) {
    report.warnings.push_back(fmt::format(
        "the target is the atlas's own subject {}, so the result is no test of accuracy",
        atlas.files(*own).name));
  }
  results.check_units(subjects);
  level_outputs(subjects);
  SynthesisInput input = gather_votes(target, subjects, placement.views(), files.aligned);
  input.want_uncertainty = !files.uncertainty.empty();
  input.want_probabilities = !files.probabilities.empty();
  check_probabilities_memory(files, target, input);
  options.patch = choose_patch(subjects, target.mask, options, context);
  report.preparation_seconds = stopwatch.seconds();

  SynthesisResult result = synthesize(input, options, context);
  subjects.clear();
  write_results(files, target, stored, input.background, result, results, outputs, context);
  throw_if_cancelled(context);
  outputs.commit();

  report.kind = *options.kind;
  report.size = stored.size;
  report.synthesis = result.summary;
  report.synthesis.search = along_axes(result.summary.search, grid, stored);
  report.synthesis.patch = along_axes(result.summary.patch, grid, stored);
  report.labels = result.labels;
  report.background = input.background;
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace
}  // namespace synthesis

SynthesisReport synthesize_files(const SynthesisFiles& files, const SynthesisOptions& options,
                                 const Context& context) {
  SynthesisReport report;
  synthesis::check_options(options);
  SynthesisFiles checked = files;
  validate(option_table(checked));
  if (files.target.empty() || files.atlas.empty() || files.output.empty()) {
    throw InputError("a target, an atlas and an output are needed");
  }
  checked.target = with_series(files.target, files.series);
  run_job(context, [&] { report = synthesis::run(checked, options, context); });
  return report;
}

}  // namespace smalti
