// A level whose tiles are read straight from their files, as TIFF and DICOM both store them.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "io/slide/slide.h"
#include "io/source_file.h"

namespace smalti::slide {

enum class Codec { kNone, kJpeg, kJpeg2000 };

/// Where a tile is. One of no size is absent.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint16_t file = 0;
  /// The bytes are DICOM items, whose contents together are the tile.
  bool in_items = false;
};

struct TileCoding {
  Codec codec = Codec::kNone;
  bool ycbcr = false;
  /// Writers differ, and nothing in the file tells: the pixels must show whether they are YCbCr.
  bool may_be_ycbcr = false;
  /// 3 if red, green and blue are each stored apart.
  int planes = 1;
  std::vector<std::uint8_t> jpeg_tables;
};

/// `extents` has every tile of the first plane, row by row, then those of the next.
std::unique_ptr<Level> make_coded_level(const TileGrid& grid, TileCoding coding,
                                        std::vector<std::shared_ptr<const SourceFile>> files,
                                        std::vector<Extent> extents);

}  // namespace smalti::slide
