// Choosing the patch for a CT on thick slices.
#pragma once

#include <span>

#include "workflows/synthesis/subject.h"

namespace smalti::synthesis {

/// The widest patch that choose_patch() returns.
constexpr int kWidestChosenPatch = 11;

/// Bone and air are both dark in MR, and a thick slice blurs the thin layers that tell them apart.
/// How much context then helps depends on the atlas, so a few patches are tried: some subjects are
/// synthesised in part from the others, and the patch with the least error is returned. Returns
/// options.patch where that, or the usual one, is to be kept.
std::optional<Window> choose_patch(std::span<const Subject> subjects, const Mask& mask,
                                   const SynthesisOptions& options, const Context& context);

}  // namespace smalti::synthesis
