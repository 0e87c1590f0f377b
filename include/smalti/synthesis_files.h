// Synthesis from files to files: what `smalti synth` and `smalti score synth` do.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "smalti/attenuation.h"
#include "smalti/synthesis.h"
#include "smalti/synthesis_scores.h"

namespace smalti {

/// The result as attenuation at 511 keV, per centimetre.
struct MuMap {
  std::string file;
  AttenuationOptions attenuation;
  /// Of a Gaussian that smooths it, in millimetres.
  double fwhm = 0;
  /// An image whose grid it takes in place of the target's.
  std::string reference;
};

OptionTable option_table(MuMap& map);

/// An empty path means that the file is not used.
struct SynthesisFiles {
  std::string target;
  /// The target's further contrasts, in the order of `from`.
  std::vector<std::string> more_targets;
  /// A folder of subjects, <atlas>/<subject>/<name>.<extension>; a CSV list with the column
  /// `subject` and one for each name; or a folder that build_atlas() made.
  std::string atlas;
  /// The volumes' names; `from` may be several, with commas between. If empty, they are those that
  /// the atlas was prepared with, or else "mr" and "ct".
  std::string from;
  std::string to;
  std::string mask;
  bool aligned = false;
  bool accept_unlike = false;
  /// One of the target's DICOM series, as with_series() takes it.
  std::string series;
  /// A name that ends in a slash is a folder, which gets a DICOM CT series.
  std::string output;
  std::string uncertainty;
  std::string probabilities;
  MuMap mu_map;
  bool force = false;
};

/// All but `target` and `more_targets`.
OptionTable option_table(SynthesisFiles& files);

struct SubjectReport {
  std::string name;
  /// How well it matches the target once aligned, from 0 to 1.
  double similarity = 0;
  /// How alike its contrast and the target's are, from -1 to 1.
  double resemblance = 0;
  /// The share of its head that its output volume reaches. It does not vote beyond that.
  double coverage = 1;
  /// Why it did not vote.
  std::optional<std::string> failure;
};

struct SynthesisReport {
  OutputKind kind = OutputKind::kCt;
  Extent size{};
  /// Its windows follow the axes of the target's file.
  SynthesisSummary synthesis;
  std::vector<SubjectReport> subjects;
  /// How many times the target was registered by a search: once, with a prepared atlas.
  int registrations = 0;
  /// For labels: the order of the volumes in the file of probabilities.
  std::vector<int> labels;
  float background = 0;
  std::vector<std::string> warnings;
  double preparation_seconds = 0;
  double seconds = 0;
};

/// Masks, corrects, scales and registers the scans, synthesises, and writes the outputs on the
/// target's grid, all of them or none. options.kind must be set unless files.to is "ct" or the
/// atlas is prepared.
SynthesisReport synthesize_files(const SynthesisFiles& files, const SynthesisOptions& options = {},
                                 const Context& context = {});

struct ScoreFiles {
  std::string result;
  std::string truth;
  std::string mask;
  std::optional<OutputKind> kind;
};

/// All but `result` and `truth`.
OptionTable option_table(ScoreFiles& files);

struct ScoreReport {
  OutputKind kind = OutputKind::kCt;
  std::variant<ImageScores, LabelScores> scores;
};

/// Scores on the truth's grid, inside the mask or else inside the truth's head. Unless the kind is
/// given, a truth with air near -1000 is a CT, and two volumes of a few whole numbers are labels.
ScoreReport score_files(const ScoreFiles& files, const Context& context = {});

}  // namespace smalti
