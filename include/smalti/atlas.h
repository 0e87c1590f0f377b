// Preparing an atlas, and measuring it: what `smalti atlas build` and `smalti atlas evaluate` do.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "smalti/synthesis.h"

namespace smalti {

struct AtlasBuild {
  /// A folder of subjects or a CSV list, with `from` and `to` as in SynthesisFiles. If it is the
  /// output itself, nothing is added.
  std::string subjects;
  std::string from;
  std::string to;
  std::optional<OutputKind> kind;
  /// Each subject's scans lie right on each other by their headers.
  bool aligned = false;
  /// A new or empty folder, or a prepared atlas to add to.
  std::string output;
  /// Prepares a subject again if its scans or `aligned` have changed, or its files are damaged.
  bool force = false;
};

/// All but `subjects`.
OptionTable option_table(AtlasBuild& build);

struct PreparedSubject {
  std::string name;
  bool added = false;  ///< By this call.
  /// How far its output was moved onto its source, in millimetres (root mean square).
  double moved = 0;
  /// The share of its head that its output reaches.
  double coverage = 1;
  /// How well it matches the template, from 0 to 1; absent if it has no place in the common space.
  std::optional<double> similarity;
};

struct AtlasBuildReport {
  /// All that the atlas now holds.
  std::vector<PreparedSubject> subjects;
  /// Why each subject that could not be added was left out.
  std::vector<std::string> failures;
  std::vector<std::string> warnings;
  /// Where the pictures of the subjects in the common space are.
  std::string space_folder;
  double seconds = 0;
};

/// Each subject is kept as soon as it is done, and the atlas can be used at any moment after the
/// first. The result does not depend on how the subjects were split between calls.
AtlasBuildReport build_atlas(const AtlasBuild& build, const Context& context = {});

struct AtlasStudy {
  /// With `from`, `to` and `aligned`, as in SynthesisFiles.
  std::string atlas;
  std::string from;
  std::string to;
  bool aligned = false;
  /// How many subjects vote. If empty: 1, 2, 4 and so on, and all the others.
  std::vector<int> counts;
  /// If empty: the usual search, and the odd sizes on either side.
  std::vector<Window> searches;
  /// Leaves out only so many subjects, spread evenly over the atlas.
  std::optional<int> targets;
  std::string output;  ///< A CSV file, if not empty.
  std::string plot;    ///< An SVG file, if not empty.
  bool force = false;
};

/// All but `atlas`; then those of the method, but for its one search.
OptionTable option_table(AtlasStudy& study, SynthesisOptions& options);

struct StudyScore {
  std::string name;  ///< As in docs/atlas.md.
  /// For each target; absent where the score is not defined.
  std::vector<std::optional<double>> values;
  std::optional<double> mean;
  std::optional<double> deviation;  ///< The sample standard deviation.
};

struct StudyCell {
  int atlases = 0;
  /// As it is typed; empty for the plain mean of the aligned outputs, or their majority label.
  std::string search;
  /// The same names in every cell. The first is the one that is plotted.
  std::vector<StudyScore> scores;
};

struct AtlasStudyReport {
  std::vector<std::string> targets;
  /// For each count in turn: the plain mean, then each search.
  std::vector<StudyCell> cells;
  std::string table;  ///< For people to read.
  std::vector<std::string> warnings;
  double seconds = 0;
};

/// Synthesises each target from the other subjects, as synthesize_files() would, and scores it in
/// its head. options.search is not used.
AtlasStudyReport evaluate_atlas(const AtlasStudy& study, const SynthesisOptions& options = {},
                                const Context& context = {});

}  // namespace smalti
