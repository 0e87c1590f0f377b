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
  Volume matched;  ///< That part of the scan, as patches are compared with it.
};

/// A subject on the grid of the target's mask. The source has the target's intensity scale, and
/// the output its own.
struct View {
  Volume source;
  Volume output;
};

/// How subjects are laid onto the target.
struct Placement {
  Model model = Model::kWarped;
  /// Each adds a second view of every subject.
  bool also_unwarped = false;
  bool also_mirrored = false;
};

/// options.kind is set.
Placement choose_placement(const SynthesisOptions& options, bool aligned, std::size_t subjects);

struct Subject {
  SubjectReport report;
  std::vector<View> views;  ///< None if the subject does not vote.
  bool source_is_ct = false;
  float output_level = 1;
  float background = 0;
};

/// options.kind is set.
Subject prepare_subject(const SubjectFiles& subject, const Target& target,
                        const Placement& placement, const SynthesisOptions& options,
                        const Context& context);

}  // namespace smalti::synthesis
