// Slides for tests and benchmarks. A small picture is repeated to fill them, and each distinct tile
// is compressed once, so a huge slide takes as long as the disk needs.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "smalti/image.h"
#include "tile_coding.h"

namespace smalti {

/// May change the bytes of a tile, given its level's number, its column and its row. A tile with
/// no bytes is left out.
using Tamper = std::function<void(int level, int column, int row, std::string& bytes)>;

struct TiffRecipe {
  /// 0 for the picture's own.
  int width = 0;
  int height = 0;
  int tile = 256;
  /// Each must divide the picture's sides.
  std::vector<int> downsamples = {1, 4, 16};
  Coding coding = Coding::kJpegYcbcr;
  int quality = 80;
  bool planar = false;
  /// The lower levels are sub-directories of the first, as in OME-TIFF.
  bool nested = false;
  std::string description;
  std::optional<double> pixels_per_centimetre;
  Tamper tamper;
};

/// An Aperio description that gives the pixel size.
std::string aperio(double mpp);

/// A BigTIFF pyramid. The picture is grey, RGB or RGBA.
void write_tiff_slide(const std::filesystem::path& path, PictureView picture,
                      const TiffRecipe& recipe);

struct DicomRecipe {
  int tile = 128;
  Coding coding = Coding::kJpegYcbcr;
  double mpp = 0.5;
  std::string kind = "VOLUME";
  std::string series = "1.2.3";
  /// Each frame says where it lies, and they come last first.
  bool sparse = false;
  /// The items that each compressed frame is cut into.
  int fragments = 1;
  /// The file holds these frames of the level only, as one part of a concatenation does.
  int first_frame = 0;
  std::optional<int> frames;
  Tamper tamper;
};

/// One level, in explicit little-endian DICOM.
void write_dicom_level(const std::filesystem::path& path, PictureView picture,
                       const DicomRecipe& recipe);

/// Each pixel is the mean of a square of them.
Picture shrunk(PictureView picture, int factor);

}  // namespace smalti
