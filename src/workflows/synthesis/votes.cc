#include "workflows/synthesis/votes.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/execution.h"
#include "core/statistics.h"
#include "smalti/error.h"

namespace smalti::synthesis {

void settle_options(SynthesisOptions& options, const Atlas& atlas, bool aligned) {
  options.kind = atlas.contents().kind;
  // Once a warp has placed a label, a far match is more often a look-alike than the same spot.
  if (choose_placement(options, aligned, atlas.size()).also_unwarped && !options.search)
    options.search = 5;
}

double placing_memory(const Atlas& atlas, const Target& target, std::size_t views,
                      const Context& context) {
  const std::size_t at_once = std::min<std::size_t>(thread_count(context), atlas.size());
  const std::size_t voxels = (1 + target.matched.size()) * views * target.mask.voxels.size() +
                             2 * at_once * atlas.most_voxels();
  return static_cast<double>(voxels * sizeof(float));
}

void level_outputs(std::span<Subject> subjects) {
  const auto odd = std::ranges::find_if(subjects, &Subject::lacks_air);
  const auto usual = std::ranges::find_if(subjects, &Subject::in_hounsfield_units);
  if (odd != subjects.end() && usual != subjects.end()) {
    throw InputError(
        fmt::format("the atlas's CTs cannot be averaged: subject {}'s is in Hounsfield units, but "
                    "the air round "
                    "subject {} is {:g}. Rescale that CT, or take the subject out",
                    usual->report.name, odd->report.name, odd->background));
  }
  std::vector<float> levels;
  for (const Subject& subject : subjects) {
    if (!subject.views.empty()) levels.push_back(subject.output_level);
  }
  const float level = median(levels);
  for (Subject& subject : subjects) {
    const float factor = level / subject.output_level;
    subject.output_level = level;
    if (factor == 1) continue;
    subject.background *= factor;
    for (View& view : subject.views) multiply(view.output, factor);
  }
}

SynthesisInput gather_votes(const Target& target, std::span<const Subject> subjects,
                            std::size_t views, bool aligned) {
  SynthesisInput input = input_for(target.matched);
  input.mask = target.mask.view();
  input.soft_labels = !aligned;
  std::vector<float> backgrounds;
  for (const Subject& subject : subjects) {
    if (!subject.views.empty()) backgrounds.push_back(subject.background);
    for (std::size_t i = 0; i < std::min(views, subject.views.size()); ++i)
      add_view(input, subject.views[i]);
  }
  input.background = quantile(backgrounds, 0.5);
  return input;
}

SynthesisInput input_for(std::span<const Volume> contrasts) {
  SynthesisInput input{.target = contrasts[0].view(), .spacing = contrasts[0].grid.spacing()};
  for (const Volume& other : contrasts.subspan(1)) input.more_contrasts.push_back({other.view()});
  return input;
}

void add_view(SynthesisInput& input, const View& view) {
  input.sources.push_back(view.sources[0].view());
  input.outputs.push_back(view.output.view());
  for (std::size_t i = 1; i < view.sources.size(); ++i)
    input.more_contrasts[i - 1].sources.push_back(view.sources[i].view());
}

}  // namespace smalti::synthesis
