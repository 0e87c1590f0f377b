#include "io/slide/slide.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/dicom/reader.h"
#include "io/slide/formats.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"

namespace smalti::slide {
namespace {

namespace fs = std::filesystem;

/// Bounds the tables that have an entry for each tile.
constexpr std::size_t kMostTiles = std::size_t{1} << 24;

/// A slide with no levels is a plain image that is still to be read.
Slide open_tiled(const fs::path& path) {
  if (fs::is_directory(path)) return open_dicom_slide(path);
  const SourceFile file(path);
  if (file.size() == 0) throw InputError("it is empty");
  // Before TIFF, since a DICOM file may have a TIFF header too.
  if (dicom::has_magic(file)) return open_dicom_slide(path);
  if (is_vendor_slide(path)) return open_vendor_slide(path);
  const std::optional<PhotoFormat> format = photo_format_by_content(path);
  if (!format) throw InputError("it is not a slide or an image in a format that Smalti reads");
  return *format == PhotoFormat::kTiff ? open_tiff_slide(path) : Slide{};
}

/// Whether a lower level lacks a tile of which full resolution has some, as old scanners' may.
bool has_gaps(const Level& level, const Level& full) {
  const auto scaled = [&](int pixels) { return static_cast<int>(pixels * level.downsample); };
  for (int row = 0; row < level.grid.rows(); ++row) {
    for (int column = 0; column < level.grid.columns(); ++column) {
      if (level.has(column, row)) continue;
      const Rectangle gap = level.grid.visible(column, row);
      const Rectangle under = full.grid.tiles_under(
          {scaled(gap.x), scaled(gap.y), scaled(gap.width), scaled(gap.height)});
      for (int i = 0; i < under.width * under.height; ++i) {
        if (full.has(under.x + i % under.width, under.y + i / under.width)) return true;
      }
    }
  }
  return false;
}

}  // namespace

Rectangle intersection(const Rectangle& a, const Rectangle& b) {
  const int x = std::max(a.x, b.x);
  const int y = std::max(a.y, b.y);
  const int width = std::min(a.x + a.width, b.x + b.width) - x;
  const int height = std::min(a.y + a.height, b.y + b.height) - y;
  return width > 0 && height > 0 ? Rectangle{x, y, width, height} : Rectangle{};
}

Rectangle TileGrid::visible(int column, int row) const {
  return intersection({column * tile_width, row * tile_height, tile_width, tile_height},
                      {0, 0, width, height});
}

Rectangle TileGrid::tiles_under(const Rectangle& pixels) const {
  const Rectangle inside = intersection(pixels, {0, 0, width, height});
  if (inside.width == 0) return {};
  const int column = inside.x / tile_width;
  const int row = inside.y / tile_height;
  return {column, row, (inside.x + inside.width - 1) / tile_width - column + 1,
          (inside.y + inside.height - 1) / tile_height - row + 1};
}

TileGrid checked_grid(std::int64_t width, std::int64_t height, std::int64_t tile_width,
                      std::int64_t tile_height) {
  if (std::min(width, height) < 1 || std::max(width, height) > kMostSlideSide) {
    throw InputError(fmt::format("it has {} x {} pixels, and a side must have 1 to {}", width,
                                 height, kMostSlideSide));
  }
  if (std::min(tile_width, tile_height) < 1 || std::max(tile_width, tile_height) > kMostTileSide) {
    throw InputError(fmt::format("its tiles have {} x {} pixels, and a side must have 1 to {}",
                                 tile_width, tile_height, kMostTileSide));
  }
  const TileGrid grid{static_cast<int>(width), static_cast<int>(height),
                      static_cast<int>(tile_width), static_cast<int>(tile_height)};
  if (grid.tiles() > kMostTiles) {
    throw InputError(fmt::format("it has {} tiles, and the most is {}", grid.tiles(), kMostTiles));
  }
  return grid;
}

std::optional<double> downsample_between(const TileGrid& full, const TileGrid& level) {
  const double ratio = (1.0 * full.width + full.height) / (level.width + level.height);
  for (const double downsample :
       {std::exp2(std::round(std::log2(ratio))), std::round(ratio), ratio}) {
    if (downsample > 1 && std::abs(full.width / downsample - level.width) <= 1 &&
        std::abs(full.height / downsample - level.height) <= 1) {
      return downsample;
    }
  }
  return std::nullopt;
}

void refuse_fluorescence(std::string_view sign) {
  throw InputError(fmt::format(
      "{}, as in a fluorescence slide; nuclei are found in brightfield RGB slides only", sign));
}

Slide open_slide(const fs::path& path) {
  Slide slide;
  try {
    slide = open_tiled(path);
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), error.what()));
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), error.code().message()));
  }
  if (slide.levels.empty()) read_plain_image(path, slide);
  const Level& full = *slide.levels.front();
  std::erase_if(slide.levels, [&](const auto& level) { return has_gaps(*level, full); });
  slide.path = path;
  if (slide.files.empty()) slide.files = {path};
  return slide;
}

}  // namespace smalti::slide
