// What one file of a DICOM slide says before its pixels.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/slide/coded_level.h"

namespace smalti::slide {

struct FramePosition {
  std::int64_t x = 0;
  std::int64_t y = 0;
};

struct DicomHeader {
  std::filesystem::path path;
  std::string series;
  TileGrid grid;
  TileCoding coding;
  std::optional<PixelSize> pixel_size;
  std::int64_t frames = 0;
  /// The frames that other files hold before this one's, if the level is split among several.
  std::int64_t first_frame = 0;
  /// Of each frame's corner, from 0. Empty if the frames simply fill the grid, row by row.
  std::vector<FramePosition> positions;
  /// Where the value of Pixel Data starts.
  std::uint64_t pixels_offset = 0;
};

/// Nothing for DICOM that is no level of a slide, such as its label. Throws InputError, with the
/// cause alone, for a damaged file or a level that is of no use.
std::optional<DicomHeader> read_dicom_header(const std::filesystem::path& path);

}  // namespace smalti::slide
