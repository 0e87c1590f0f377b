#include "workflows/synthesis/subject.h"

#include <algorithm>

#include "core/execution.h"
#include "workflows/synthesis/scan.h"

namespace smalti::synthesis {
namespace {

/// 1 where the subject's head has no output, on the source's grid; nothing if there is no such
/// part.
std::optional<Volume> find_gaps(const Pair& pair, SubjectReport& report) {
  const Mask& head = pair.source.head;
  if (same_grid(pair.output.grid, head.grid)) return std::nullopt;
  const Mask covered = coverage(pair);
  report.coverage = share_within(head, covered);
  if (report.coverage == 1) return std::nullopt;
  Volume gaps(head.grid);
  for (std::size_t i = 0; i < gaps.voxels.size(); ++i)
    gaps.voxels[i] = head.voxels[i] != 0 && covered.voxels[i] == 0 ? 1 : 0;
  return gaps;
}

/// Whether the subject's voxels can be used as they are. Interpolation would blur them, and the
/// search absorbs so small an offset.
bool nearly_aligned(const Registration& fit, const Grid& source, const Grid& target) {
  return same_grid(source, target) && fit.displacement < 2 * std::ranges::min(target.spacing());
}

View make_view(const Pair& pair, const std::optional<Volume>& gaps, const Registration& fit,
               const Target& target, const SynthesisOptions& options) {
  const auto placed = [&](const Volume& volume, Interpolation interpolation) {
    return laid(volume, target.mask.grid, fit, interpolation);
  };
  const Source& source = pair.source;
  View view{{},
            placed(pair.output, options.kind == OutputKind::kLabels ? Interpolation::kLabel
                                                                    : Interpolation::kLinear)};
  view.sources.push_back(placed(source.volume, Interpolation::kLinear));
  match_intensities(view.sources[0], source.values, target, options);
  for (const Volume& other : source.others) {
    view.sources.push_back(placed(other, Interpolation::kLinear));
    multiply(view.sources.back(), weight_of(other, source.head, target.scan));
  }
  if (gaps) {
    // Far from any intensity of the target, so that no patch matches where there is no output.
    const float unlike = -10 * target.scan.values.level();
    const Volume placed_gaps = placed(*gaps, Interpolation::kNearest);
    for (std::size_t i = 0; i < placed_gaps.voxels.size(); ++i) {
      if (placed_gaps.voxels[i] != 0) view.sources[0].voxels[i] = unlike;
    }
  }
  return view;
}

}  // namespace

Placement choose_placement(const SynthesisOptions& options, bool aligned, std::size_t subjects) {
  if (aligned) return {Model::kHeaders};
  if (options.preset == Preset::kPaper) return {Model::kRigid};
  // A warp follows the intensities and an affine map keeps the subject's own shapes; their errors
  // differ. Labels may tell left from right, so only images are mirrored.
  if (options.kind == OutputKind::kLabels) return {.also_unwarped = true};
  constexpr std::size_t kEnoughSubjects = 8;
  return {.also_mirrored = subjects < kEnoughSubjects};
}

Subject place_subject(const Atlas& atlas, std::size_t index, const Target& target,
                      const Aligner& aligner, const Placement& placement,
                      const SynthesisOptions& options, const Context& context) {
  const std::shared_ptr<const Pair> pair = atlas.pair(index);
  const Source& source = pair->source;
  throw_if_cancelled(context);

  const MovingImage moving = target.registration.prepare(source.volume, source.head);
  Registration fit = aligner(index, moving, false);
  Subject subject;
  subject.report = {atlas.files(index).name, fit.similarity, fit.resemblance};
  subject.source_is_ct = source.is_ct;
  subject.report.failure =
      fit.failure ? "it could not be aligned with the target: " + *fit.failure : pair->failure;
  if (subject.report.failure) return subject;

  const Mask head = resample(source.head, pair->output.grid, {});
  subject.background = background_of(pair->output, head);
  if (options.kind == OutputKind::kCt) {
    const auto is_air = [](float hu) { return hu < -500; };
    subject.lacks_air = std::ranges::find(head.voxels, 0) != head.voxels.end() &&
                        std::ranges::none_of(pair->output.voxels, is_air);
  } else if (options.kind == OutputKind::kMr) {
    subject.output_level = Distribution(pair->output, head).level();
    if (constexpr std::size_t kAsked = 3; index < kAsked) {
      const MovingImage output = target.registration.prepare(pair->output, head);
      subject.output_resemblance = target.registration.resemblance(output, fit.to_moving);
    }
  }

  const std::optional<Volume> gaps = find_gaps(*pair, subject.report);
  const auto add_view = [&] {
    throw_if_cancelled(context);
    subject.views.push_back(make_view(*pair, gaps, fit, target, options));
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
    fit = aligner(index, moving, true);
    if (!fit.failure) add_view();
  }
  return subject;
}

}  // namespace smalti::synthesis
