// Laying each subject of the atlas onto the target's grid.
#pragma once

#include "smalti/synthesis_files.h"
#include "workflows/synthesis/aligner.h"

namespace smalti::synthesis {

/// A subject on the grid of the target's mask. The sources, one for each contrast, have the
/// target's intensity scale, and the output its own.
struct View {
  std::vector<Volume> sources;
  Volume output;
};

/// How subjects are laid onto the target.
struct Placement {
  Model model = Model::kWarped;
  /// Each adds a second view of every subject.
  bool also_unwarped = false;
  bool also_mirrored = false;

  std::size_t views() const { return also_unwarped || also_mirrored ? 2 : 1; }
};

/// options.kind is set.
Placement choose_placement(const SynthesisOptions& options, bool aligned, std::size_t subjects);

struct Subject {
  SubjectReport report;
  std::vector<View> views;  ///< None if the subject does not vote.
  bool source_is_ct = false;
  float output_level = 1;
  float background = 0;
  /// For a CT: whether there is room round the head, and yet no value is near that of air in HU.
  bool lacks_air = false;
  /// For an MR output, and the first few subjects: its Registration::resemblance to the target.
  std::optional<double> output_resemblance;

  bool in_hounsfield_units() const { return background > -1100 && background < -900; }
};

/// options.kind is set.
Subject place_subject(const Atlas& atlas, std::size_t index, const Target& target,
                      const Aligner& aligner, const Placement& placement,
                      const SynthesisOptions& options, const Context& context);

}  // namespace smalti::synthesis
