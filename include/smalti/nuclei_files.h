// Nuclei from a slide or a plain image to files: what `smalti nuclei` does.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "smalti/context.h"
#include "smalti/nuclei.h"

namespace smalti {

struct NucleiFiles {
  /// A slide, a folder of one DICOM slide's levels, or a plain image.
  std::string slide;
  /// Each extension picks a format.
  std::vector<std::string> outputs;
  /// Micrometres a pixel at full resolution, in place of what the file says.
  std::optional<double> mpp;
  /// The side of a unit of work, in pixels at full resolution. Results do not depend on it.
  std::optional<int> tile_size;
  /// A GeoJSON file. Only nuclei whose centres lie in its polygons are kept.
  std::string region;
  bool force = false;
};

/// All but `slide`. Each setting of "output" adds one.
OptionTable option_table(NucleiFiles& files);

struct NucleiReport {
  std::string format;  ///< Such as "Aperio SVS".
  int width = 0;       ///< In pixels at full resolution.
  int height = 0;
  double mpp = 0;
  double tissue_area = 0;  ///< What was searched, in square millimetres.
  std::int64_t tiles = 0;
  std::int64_t resumed_tiles = 0;  ///< Those that an earlier run had finished.
  std::int64_t nuclei = 0;
  std::vector<std::string> warnings;
  double seconds = 0;
};

/// Throws InputError before any work if an output may not be written, and leaves no output if it
/// fails. Finished tiles are kept beside the first output until the job is done, and the same job
/// resumes from them.
NucleiReport nuclei_files(const NucleiFiles& files, const NucleiOptions& options = {},
                          const Context& context = {});

}  // namespace smalti
