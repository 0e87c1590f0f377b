// What becomes of detected nuclei: files, pictures, statistics and scores.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "smalti/context.h"
#include "smalti/nuclei_scores.h"
#include "smalti/nuclei_statistics.h"

namespace smalti {

struct NucleiResultOptions {
  /// Each extension picks a format: .csv, .geojson, .geojson.gz or .sqlite; for a plain image also
  /// .png or .tif, a label image, and .jpg or .webp, an overlay.
  std::vector<std::string> outputs;
  /// The plain image with the nuclei's outlines, in any format for photos.
  std::string overlay;
  /// A PNG of where enlarged nuclei are.
  std::string map;
  /// A GeoJSON file. Only nuclei whose centres lie in its polygons are kept.
  std::string region;
  GradeOptions grade;
  bool force = false;
};

/// With the options of `grade`. The option "output" adds one of `outputs`; the command takes it
/// only once.
OptionTable option_table(NucleiResultOptions& options);

/// Whether the file is, by its name or its content, for convert_nuclei_result() and not a slide.
bool is_nuclei_result(const std::string& path);

/// Gives, from a .sqlite result, the outputs and statistics that detecting its nuclei again would.
/// Only an overlay needs the image to be there still. Throws InputError before any work if an
/// output may not be written, and leaves no output if it fails.
NucleiStatistics convert_nuclei_result(const std::string& path, const NucleiResultOptions& options,
                                       const Context& context = {});

struct NucleiScoreOptions {
  /// Micrometres a pixel. By default, the image's row in an mpp.csv in the truth's folder or the
  /// one above, or else what a .sqlite result says.
  std::optional<double> mpp;
};

OptionTable option_table(NucleiScoreOptions& options);

struct NucleiScoreReport {
  NucleiScores scores;
  std::vector<std::string> warnings;
  /// Why each pair that is not in the scores could not be scored.
  std::vector<std::string> failures;
};

/// `result` is a .csv or .sqlite, and `truth` a label image. In folders they are paired by stem,
/// and the scores are pooled. Throws InputError if nothing can be scored.
NucleiScoreReport score_nuclei_files(const std::string& result, const std::string& truth,
                                     const NucleiScoreOptions& options = {},
                                     const Context& context = {});

}  // namespace smalti
