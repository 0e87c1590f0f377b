#include "workflows/synthesis/patch_choice.h"

#include <algorithm>
#include <cmath>

#include "methods/synthesis/options.h"
#include "workflows/synthesis/votes.h"

namespace smalti::synthesis {
namespace {

constexpr int kTrials = 4;
// Each trial takes every twelfth band of rows, so that the choice costs a fraction of the job.
constexpr int kBandRows = 8;
constexpr int kBands = 12;
/// A wider patch is slower and blurs, so it must lower the error to this share.
constexpr double kWorthwhile = 0.99;

/// The sum of squared errors when the first views are each synthesised from the others.
double trial_error(std::span<const View* const> views, const Mask& mask,
                   const SynthesisOptions& options, const Context& context) {
  const Box all{{}, mask.grid.size};
  double error = 0;
  for (int trial = 0; trial < std::min<int>(kTrials, views.size()); ++trial) {
    Mask sample = mask;
    for_each_voxel(all, [&](int x, int y, int z) {
      if (y / kBandRows % kBands != trial * kBands / kTrials) sample(x, y, z) = 0;
    });
    if (bounding_box(sample.view(), all).empty()) continue;
    const View* held_out = views[trial];
    SynthesisInput input = input_for(held_out->sources);
    input.mask = sample.view();
    for (const View* view : views) {
      if (view != held_out) add_view(input, *view);
    }
    const std::vector<float> result = synthesize(input, options, context).voxels;
    for (std::size_t i = 0; i < result.size(); ++i) {
      if (sample.voxels[i] != 0) error += std::pow(result[i] - held_out->output.voxels[i], 2);
    }
  }
  return error;
}

}  // namespace

std::optional<Window> choose_patch(std::span<const Subject> subjects, const Mask& mask,
                                   const SynthesisOptions& options, const Context& context) {
  if (options.preset != Preset::kDefault || options.kind != OutputKind::kCt || options.patch)
    return options.patch;
  const Extent usual = patch_size({}, mask.grid.spacing());
  std::vector<const View*> views;
  for (const Subject& subject : subjects) {
    if (!subject.views.empty()) views.push_back(subject.views.data());
  }
  if (std::ranges::count(usual, 1) == 0 || views.size() < 2) return std::nullopt;

  // On the processor, so that the choice is the same whichever device does the job.
  const Context quietly{.threads = context.threads, .cancel = context.cancel};
  std::optional<Window> best;
  double least = trial_error(views, mask, options, quietly);
  for (const int width : {5, kWidestChosenPatch}) {
    const auto along = [&](int axis) { return usual[axis] == 1 ? 3 : width; };
    SynthesisOptions wider = options;
    wider.patch = Window(along(0), along(1), along(2));
    const double error = trial_error(views, mask, wider, quietly);
    if (!(error < kWorthwhile * least)) break;
    least = error;
    best = wider.patch;
  }
  return best;
}

}  // namespace smalti::synthesis
