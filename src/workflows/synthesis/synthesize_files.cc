#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/execution.h"
#include "core/memory.h"
#include "core/option_types.h"
#include "core/statistics.h"
#include "io/output_file.h"
#include "methods/synthesis/options.h"
#include "smalti/devices.h"
#include "smalti/error.h"
#include "smalti/synthesis_files.h"
#include "smalti/volume_file.h"
#include "workflows/prepare/resample.h"
#include "workflows/synthesis/likeness.h"
#include "workflows/synthesis/patch_choice.h"
#include "workflows/synthesis/result_files.h"
#include "workflows/synthesis/scan.h"
#include "workflows/synthesis/subject.h"

namespace smalti {

OptionTable option_table(SynthesisFiles& files) {
  OptionTable table{
      text_option("atlas", "DIR", "A folder for each subject, with a volume of each name",
                  files.atlas),
      text_option("from", "NAME", "The atlas volumes that are like the target", files.from),
      text_option("to", "NAME", "The atlas volumes to synthesise", files.to),
      text_option("output", "FILE", "The result: .nii, .nii.gz, .nrrd, .mha or DICOM-FOLDER/",
                  files.output),
      text_option("series", "CHOICE", "Which of a DICOM target's series: a number, or words",
                  files.series),
      text_option("uncertainty", "FILE", "Also write how much the votes disagree",
                  files.uncertainty),
      text_option("probabilities", "FILE",
                  "Also write each label's share of the votes, as 4-D NIfTI", files.probabilities),
      text_option("mask", "FILE", "Synthesise its non-zero voxels, in place of the head",
                  files.mask),
      flag_option("aligned", "Trust the headers' alignment, and register nothing", files.aligned),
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

SynthesisOptions checked(SynthesisOptions options, const SynthesisFiles& files) {
  check_options(options);
  if (files.target.empty() || files.atlas.empty() || files.output.empty()) {
    throw InputError("a target, an atlas and an output are needed");
  }
  if (!options.kind && files.to == "ct") options.kind = OutputKind::kCt;
  if (!options.kind) {
    throw InputError(fmt::format("say what '{}' is: --kind ct, mr or labels", files.to));
  }
  if (!files.uncertainty.empty()) check_volume_output(files.uncertainty);
  if (!files.probabilities.empty()) {
    if (options.kind != OutputKind::kLabels)
      throw InputError("--probabilities needs --kind labels");
    check_volumes_output(files.probabilities);
  }
  return options;
}

std::vector<fs::path> input_files(const SynthesisFiles& files,
                                  std::span<const SubjectFiles> atlas) {
  std::vector<fs::path> inputs;
  const auto add = [&](const fs::path& path) {
    std::ranges::copy(volume_files(path), std::back_inserter(inputs));
  };
  add(files.target);
  if (!files.mask.empty()) add(files.mask);
  if (!files.mu_map.reference.empty()) add(files.mu_map.reference);
  for (const SubjectFiles& subject : atlas) {
    add(subject.source);
    add(subject.output);
  }
  return inputs;
}

/// The atlas on the target's grid, the results, and the subjects that are being prepared.
void check_memory(const Target& target, std::span<const SubjectFiles> atlas,
                  const Placement& placement, const Context& context) {
  std::size_t largest = 0;
  for (const SubjectFiles& subject : atlas) {
    largest = std::max(largest, voxel_count(read_grid(subject.source).size) +
                                    voxel_count(read_grid(subject.output).size));
  }
  const std::size_t at_once = std::min<std::size_t>(thread_count(context), atlas.size());
  const std::size_t views = placement.also_mirrored || placement.also_unwarped ? 2 : 1;
  const std::size_t voxels = (2 * views * atlas.size() + 3) * target.mask.voxels.size() +
                             3 * target.scan.volume.voxels.size() + 2 * at_once * largest;
  require_memory(static_cast<double>(voxels * sizeof(float)),
                 fmt::format("an atlas of {} subjects on this target's grid", atlas.size()));
}

/// Brings the subjects that vote to the median of their outputs' levels.
SynthesisInput gather_votes(std::span<Subject> subjects) {
  std::vector<Subject*> voters;
  std::vector<float> levels;
  for (Subject& subject : subjects) {
    if (subject.report.failure) continue;
    voters.push_back(&subject);
    levels.push_back(subject.output_level);
  }
  const float level = median(levels);
  SynthesisInput input;
  std::vector<float> backgrounds;
  for (Subject* subject : voters) {
    const float factor = level / subject->output_level;
    backgrounds.push_back(subject->background * factor);
    for (View& view : subject->views) {
      if (factor != 1) multiply(view.output, factor);
      input.sources.push_back(view.source.view());
      input.outputs.push_back(view.output.view());
    }
  }
  input.background = quantile(backgrounds, 0.5);
  return input;
}

VoxelType label_type(const std::vector<int>& labels) {
  if (labels.front() >= 0 && labels.back() <= UINT8_MAX) return VoxelType::kUint8;
  const bool small = labels.front() >= INT16_MIN && labels.back() <= INT16_MAX;
  return small ? VoxelType::kInt16 : VoxelType::kInt32;
}

void write_results(const SynthesisFiles& files, const Target& target, const Grid& stored,
                   float background, SynthesisResult& result, ResultFiles& results,
                   OutputFiles& outputs, const Context& context) {
  const auto on_stored_grid = [&](std::vector<float> voxels, float outside) {
    Volume whole(target.scan.volume.grid, outside);
    const float* next = voxels.data();
    for_each_voxel(target.box, [&](int x, int y, int z) { whole(x, y, z) = *next++; });
    return reordered(std::move(whole), stored);
  };
  results.write(on_stored_grid(std::move(result.voxels), background),
                result.labels.empty() ? VoxelType::kFloat32 : label_type(result.labels), context);
  if (!files.uncertainty.empty()) {
    write_volume(outputs.stage(files.uncertainty),
                 on_stored_grid(std::move(result.uncertainty), 0));
  }
  if (!files.probabilities.empty()) {
    require_memory(
        static_cast<double>(result.labels.size() * voxel_count(stored.size) * sizeof(float)),
        files.probabilities);
    std::vector<Volume> volumes;
    for (std::size_t i = 0; i < result.labels.size(); ++i) {
      volumes.push_back(on_stored_grid(std::move(result.probabilities[i]),
                                       static_cast<float>(result.labels[i]) == background ? 1 : 0));
    }
    write_volumes(outputs.stage(files.probabilities), volumes);
  }
}

SynthesisReport run(const SynthesisFiles& files, SynthesisOptions options, const Context& context) {
  const Stopwatch stopwatch;
  const std::vector<SubjectFiles> atlas = list_atlas(files.atlas, files.from, files.to);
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
  const Placement placement = choose_placement(options, files.aligned, atlas.size());
  // Once a warp has placed a label, a far match is more often a look-alike than the same spot.
  if (placement.model == Model::kWarped && options.kind == OutputKind::kLabels && !options.search)
    options.search = 5;
  Progress progress(context, "preparing scans", 1 + atlas.size());
  const Target target(files, options);
  check_memory(target, atlas, placement, context);
  progress.advance();
  std::vector<Subject> subjects(atlas.size());
  parallel_for(atlas.size(), [&](std::size_t i) {
    subjects[i] = prepare_subject(atlas[i], target, placement, options, context);
    progress.advance();
  });

  SynthesisReport report;
  report.warnings = check_likeness(files, target, subjects);
  for (std::size_t i = 0; i < atlas.size(); ++i) {
    report.subjects.push_back(subjects[i].report);
    if (fs::equivalent(without_series(files.target), without_series(atlas[i].source))) {
      report.warnings.push_back(fmt::format(
          "the target is the atlas's own subject {}, so the result is no test of accuracy",
          atlas[i].name));
    }
  }
  SynthesisInput input = gather_votes(subjects);
  input.target = target.matched.view();
  input.mask = target.mask.view();
  input.spacing = grid.spacing();
  input.soft_labels = !files.aligned;
  input.want_uncertainty = !files.uncertainty.empty();
  input.want_probabilities = !files.probabilities.empty();
  if (options.preset == Preset::kDefault && options.kind == OutputKind::kCt && !options.patch) {
    options.patch = choose_patch(subjects, target.mask, options, context);
  }
  report.preparation_seconds = stopwatch.seconds();

  results.check_units(subjects);
  SynthesisResult result = synthesize(input, options, context);
  subjects.clear();
  write_results(files, target, stored, input.background, result, results, outputs, context);
  throw_if_cancelled(context);
  results.commit();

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
  SynthesisFiles chosen = files;
  chosen.target = with_series(files.target, files.series);
  run_job(context,
          [&] { report = synthesis::run(chosen, synthesis::checked(options, files), context); });
  return report;
}

}  // namespace smalti
