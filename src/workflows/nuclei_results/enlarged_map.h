// A picture of where a slide's enlarged nuclei are.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "io/file_writer.h"
#include "io/nuclei/source.h"
#include "smalti/image.h"

namespace smalti {

using MapColour = std::array<double, 3>;

/// Of a share of enlarged nuclei, from 0 to 1.
MapColour share_colour(double share);

/// Counts of nuclei in square cells over a slide.
class NucleiGrid {
 public:
  /// What the cells say of one place, once they are smoothed.
  struct Place {
    double density = 0;  ///< Nuclei a square millimetre.
    double share = 0;    ///< Of enlarged ones, from 0 to 1.
    double opacity = 0;  ///< Below 1 where there are too few for the share to mean much.
  };

  explicit NucleiGrid(const NucleiSource& source);

  std::uint32_t cell_of(const Nucleus& nucleus) const;
  void count(std::uint32_t cell, bool enlarged);

  /// Has `paint` fill each pixel of a picture in the slide's shape, whose longer side is `size`.
  Picture draw(int size, int channels,
               const std::function<void(const Place&, std::uint8_t* pixel)>& paint) const;

  /// In micrometres, as is `cell_`.
  double width() const { return width_; }
  double height() const { return height_; }

 private:
  double width_;
  double height_;
  PixelSize pixel_;
  double cell_;
  int columns_;
  int rows_;
  std::vector<double> all_;
  std::vector<double> enlarged_;
};

/// What counts as enlarged may be known only after the last nucleus. So each one's place and area
/// wait in a scratch file, 8 bytes a nucleus.
class EnlargedMap {
 public:
  /// Empties `scratch`, which the caller removes afterwards, or has write() replace.
  EnlargedMap(const NucleiSource& source, std::filesystem::path scratch);

  void add(const Nucleus& nucleus);

  /// Ends the stream. The picture is RGB, has the slide's shape, and its longer side is `size`.
  /// Its colour gives the local share of nuclei over `area`; where there are none it is white.
  Picture draw(double area, int size);
  /// The same as a PNG, with a legend.
  void write(const std::filesystem::path& path, std::optional<double> area);

 private:
  NucleiGrid grid_;  // It stays empty.
  std::filesystem::path scratch_;
  FileWriter file_;
};

}  // namespace smalti
