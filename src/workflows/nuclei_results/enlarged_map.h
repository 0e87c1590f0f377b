// A picture of where a slide's enlarged nuclei are.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "io/file_writer.h"
#include "io/nuclei/source.h"
#include "smalti/image.h"

namespace smalti {

/// What counts as enlarged may be known only after the last nucleus. So each one's place and area
/// wait in a scratch file, 8 bytes a nucleus.
class EnlargedMap {
 public:
  /// Empties `scratch`, which the caller removes afterwards.
  EnlargedMap(const NucleiSource& source, std::filesystem::path scratch);

  void add(const Nucleus& nucleus);

  /// Ends the stream. The picture is RGB, has the slide's shape, and its longer side is `size`.
  /// Its colour gives the local share of nuclei over `area`; where there are none it is white.
  Picture draw(double area, int size);
  /// The same as a PNG, with a legend.
  void write(const std::filesystem::path& path, std::optional<double> area);

 private:
  double width_;  // In micrometres, as is `cell_`.
  double height_;
  PixelSize pixel_;
  double cell_;
  int columns_;
  int rows_;
  std::filesystem::path scratch_;
  FileWriter file_;
};

}  // namespace smalti
