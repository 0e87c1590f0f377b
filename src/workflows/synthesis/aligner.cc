#include "workflows/synthesis/aligner.h"

#include <algorithm>
#include <functional>

#include "core/execution.h"

namespace smalti::synthesis {
namespace {

/// Swaps left and right.
constexpr Affine kMirror{{{{-1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};

/// The result of align(volume, mask) for the source or its mirror image, as a map to the source.
template <class Align>
Registration seen(const Source& source, bool mirrored, const Align& align) {
  if (!mirrored) return align(source.volume, source.head);
  Grid grid = source.volume.grid;
  grid.to_world = kMirror * grid.to_world;
  grid = canonical(grid);
  Registration fit = align(resample(source.volume, grid, kMirror, Interpolation::kNearest),
                           resample(source.head, grid, kMirror));
  fit.to_moving = kMirror * fit.to_moving;
  return fit;
}

}  // namespace

Registration align_source(const RegistrationTarget& fixed, const Source& source, Model model,
                          bool mirrored) {
  return seen(source, mirrored, [&](const Volume& volume, const Mask& mask) {
    return fixed.align(volume, mask, model);
  });
}

Aligner::Aligner(const Atlas& atlas, const Target& target, Model model)
    : atlas_(atlas), target_(target), model_(model) {
  if (model == Model::kHeaders) return;
  const std::optional<Template> common = atlas.common_space();
  if (!common) return;
  ++searches_;
  const Registration fit = target.registration.align(common->volume, common->head, Model::kAffine);
  if (!fit.failure) to_template_ = fit.to_moving;
}

Registration Aligner::align(std::size_t subject, const Source& source, Model model,
                            bool mirrored) const {
  const std::optional<Affine> onward = atlas_.from_template(subject, mirrored);
  if (to_template_ && onward) {
    const Affine known = (mirrored ? kMirror : Affine()) * *onward * *to_template_;
    Registration fit = seen(source, mirrored, [&](const Volume& volume, const Mask& mask) {
      return target_.registration.refine(volume, mask, known, model);
    });
    if (!fit.failure) return fit;
  }
  if (model != Model::kHeaders) ++searches_;
  return align_source(target_.registration, source, model, mirrored);
}

Registration Aligner::operator()(std::size_t subject, const Source& source, bool mirrored) const {
  return align(subject, source, mirrored ? Model::kAffine : model_, mirrored);
}

std::vector<std::size_t> Aligner::ranked(std::span<const std::size_t> subjects,
                                         const Context& context) const {
  std::vector<double> scores(atlas_.size());
  Progress progress(context, "ranking subjects", subjects.size());
  parallel_for(subjects.size(), [&](std::size_t i) {
    const Registration fit = align(subjects[i], atlas_.pair(subjects[i])->source,
                                   model_ == Model::kWarped ? Model::kAffine : model_, false);
    scores[subjects[i]] = fit.failure ? -1 : fit.similarity;
    progress.advance();
  });
  std::vector<std::size_t> order(subjects.begin(), subjects.end());
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return scores[i]; });
  return order;
}

}  // namespace smalti::synthesis
