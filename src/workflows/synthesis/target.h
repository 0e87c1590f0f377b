// The scan to synthesise for.
#pragma once

#include "core/box.h"
#include "smalti/synthesis.h"
#include "workflows/prepare/registration.h"
#include "workflows/synthesis/source.h"

namespace smalti::synthesis {

struct Target {
  /// `wanted` is on the scan's grid; without it, the head is synthesised.
  Target(Source source, const std::optional<Mask>& wanted, const SynthesisOptions& options);

  /// Voxels on the mask's grid, as a volume on the scan's.
  Volume whole(const std::vector<float>& voxels, float outside) const;

  Source scan;
  RegistrationTarget registration;
  /// The voxels to synthesise, on the part of the scan's grid that their matches can reach.
  Mask mask;
  Box box;
  /// That part of each contrast, as patches are compared with it.
  std::vector<Volume> matched;
};

/// Readies a subject's first contrast for comparing with the target's. `values` are the subject's.
void match_intensities(Volume& volume, const Distribution& values, const Target& target,
                       const SynthesisOptions& options);

}  // namespace smalti::synthesis
