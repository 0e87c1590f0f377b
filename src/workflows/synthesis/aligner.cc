#include "workflows/synthesis/aligner.h"

namespace smalti::synthesis {
namespace {

/// Swaps left and right.
constexpr Affine kMirror{{{{-1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};

/// The result of align(image) for the source or its mirror image, as a map to the source.
template <class Align>
Registration seen(const MovingImage& source, bool mirrored, const Align& align) {
  if (!mirrored) return align(source);
  Registration fit = align(source.moved(kMirror));
  fit.to_moving = kMirror * fit.to_moving;
  return fit;
}

}  // namespace

Registration align_source(const RegistrationTarget& fixed, const MovingImage& source, Model model,
                          bool mirrored) {
  return seen(source, mirrored,
              [&](const MovingImage& image) { return fixed.align(image, model); });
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

Registration Aligner::operator()(std::size_t subject, const MovingImage& source,
                                 bool mirrored) const {
  const Model model = mirrored ? Model::kAffine : model_;
  const std::optional<Affine> onward = atlas_.from_template(subject, mirrored);
  if (to_template_ && onward) {
    const Affine known = (mirrored ? kMirror : Affine()) * *onward * *to_template_;
    Registration fit = seen(source, mirrored, [&](const MovingImage& image) {
      return target_.registration.refine(image, known, model);
    });
    if (!fit.failure) return fit;
  }
  if (model != Model::kHeaders) ++searches_;
  return align_source(target_.registration, source, model, mirrored);
}

}  // namespace smalti::synthesis
