// Nuclei from a slide or a plain image to files: what `smalti nuclei` does.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "smalti/context.h"
#include "smalti/nuclei.h"
#include "smalti/nuclei_results.h"

namespace smalti {

struct NucleiFiles {
  /// A slide, a folder of one DICOM slide's levels, or a plain image.
  std::string slide;
  /// Micrometres a pixel at full resolution, in place of what the file says.
  std::optional<double> mpp;
  NucleiResultOptions results;
};

/// All but `slide`, with the options of `results`.
OptionTable option_table(NucleiFiles& files);

struct NucleiReport {
  std::string format;  ///< Such as "Aperio SVS".
  int width = 0;       ///< In pixels at full resolution.
  int height = 0;
  double mpp = 0;  ///< The side of a square of a pixel's area.
  /// What was searched, in square millimetres: all but bare glass and solid ink.
  double tissue_area = 0;
  std::int64_t tiles = 0;          ///< Those that had to be read.
  std::int64_t resumed_tiles = 0;  ///< Those of them that an earlier run had finished.
  /// Of all that was searched, which reaches a little beyond a region.
  NucleiSummary summary;
  NucleiStatistics statistics;
  std::string device;  ///< Where births were found: "cpu", or such as "cuda:0 (its name)".
  std::vector<std::string> warnings;
  double seconds = 0;
};

/// Throws InputError before any work if an output may not be written, and leaves no output if it
/// fails. Finished tiles are kept beside the first output until the job is done, and the same job
/// resumes from them.
NucleiReport nuclei_files(const NucleiFiles& files, const NucleiOptions& options = {},
                          const Context& context = {});

}  // namespace smalti
