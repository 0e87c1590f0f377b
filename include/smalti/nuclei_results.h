// What becomes of detected nuclei: files, pictures and statistics.
#pragma once

#include <string>
#include <vector>

#include "smalti/nuclei_statistics.h"
#include "smalti/options.h"

namespace smalti {

struct NucleiResultOptions {
  /// Each extension picks a format: .csv, .geojson, .geojson.gz or .sqlite; for a plain image also
  /// .png or .tif, a label image, and .jpg or .webp, an overlay.
  std::vector<std::string> outputs;
  /// The plain image with the nuclei's outlines, in any format for photos.
  std::string overlay;
  /// A picture of where enlarged nuclei are.
  std::string map;
  /// A GeoJSON file. Only nuclei whose centres lie in its polygons are kept.
  std::string region;
  GradeOptions grade;
  bool force = false;
};

/// With the options of `grade`. Each setting of "output" adds one.
OptionTable option_table(NucleiResultOptions& options);

}  // namespace smalti
