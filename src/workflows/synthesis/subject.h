// Preparing the target, and each subject of the atlas on the target's grid.
#pragma once

#include <optional>

#include "core/box.h"
#include "smalti/synthesis_files.h"
#include "workflows/prepare/registration.h"
#include "workflows/synthesis/atlas_folder.h"
#include "workflows/synthesis/intensity.h"

namespace smalti::synthesis {

/// A scan that is matched by its patches: read, masked and corrected for bias.
struct Source {
  explicit Source(const std::filesystem::path& path);

  Volume volume;
  Mask head;
  Distribution values;
};

struct Target {
  Target(const SynthesisFiles& files, const SynthesisOptions& options);

  Source scan;
  RegistrationTarget registration;
  /// The voxels to synthesise, on the part of the scan's grid that their matches can reach.
  Mask mask;
  Box box;
};

struct Subject {
  SubjectReport report;
  /// On the grid of the target's mask; empty if the subject does not vote. The source has the
  /// target's intensity scale, and the output its own.
  Volume source;
  Volume output;
  float output_level = 1;
  float background = 0;
};

/// options.kind is set.
Subject prepare_subject(const SubjectFiles& subject, const Target& target, bool aligned,
                        const SynthesisOptions& options, const Context& context);

}  // namespace smalti::synthesis
