// Whole slides and plain images, as pyramids of RGB tiles.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "smalti/image.h"
#include "smalti/nucleus.h"

namespace smalti::slide {

using RgbView = ImageView<std::uint8_t>;

/// Each channel of a pixel that the file has nothing for.
constexpr std::uint8_t kWhite = 255;
/// The most pixels on a side of a slide, and of one of its stored tiles.
constexpr int kMostSlideSide = 1'000'000;
constexpr int kMostTileSide = 8192;

/// An image that is cut into tiles from its top left corner.
struct TileGrid {
  int width = 0;
  int height = 0;
  int tile_width = 0;
  int tile_height = 0;

  int columns() const { return (width + tile_width - 1) / tile_width; }
  int rows() const { return (height + tile_height - 1) / tile_height; }
  std::size_t tiles() const { return static_cast<std::size_t>(columns()) * rows(); }
  std::size_t index(int column, int row) const {
    return static_cast<std::size_t>(row) * columns() + column;
  }
  /// The part of a tile that lies inside the image.
  Rectangle visible(int column, int row) const;
  /// The columns and rows of the tiles that show some of these pixels.
  Rectangle tiles_under(const Rectangle& pixels) const;

  bool operator==(const TileGrid&) const = default;
};

/// One stored resolution.
class Level {
 public:
  explicit Level(const TileGrid& its_grid) : grid(its_grid) {}
  virtual ~Level() = default;

  /// Scanners leave out tiles of bare glass.
  virtual bool has(int /*column*/, int /*row*/) const { return true; }

  /// Requires has(). Fills `tile`, whose size is a tile's over `reduction`, at least where it lies
  /// inside the image. Throws InputError, with the cause alone, if the tile is corrupt. Threads may
  /// call it at once.
  virtual void read(int column, int row, int reduction, RgbView tile) const = 0;

  TileGrid grid;
  /// Pixels of full resolution in one of this level's, along a side.
  double downsample = 1;
  /// The codec shrinks tiles by any power of two up to this, for less work than decoding them.
  int most_reduction = 1;
};

struct Slide {
  std::filesystem::path path;
  std::string format;
  /// From full resolution down.
  std::vector<std::unique_ptr<Level>> levels;
  /// What the file says of full resolution, plausible or not.
  std::optional<PixelSize> pixel_size;
  /// The corner of the scanned area, which is the origin of QuPath's coordinates.
  int bounds_x = 0;
  int bounds_y = 0;
  /// Every file that holds some of the slide.
  std::vector<std::filesystem::path> files;
  /// Whether read_picture(path) gives the pixels of full resolution.
  bool plain = false;
  std::vector<std::string> warnings;

  int width() const { return levels.front()->grid.width; }
  int height() const { return levels.front()->grid.height; }
};

/// Opens a slide, a folder that holds one DICOM slide, or a plain image, by its content. Throws
/// InputError, which names the path and the cause.
Slide open_slide(const std::filesystem::path& path);

/// All zeros if they do not meet.
Rectangle intersection(const Rectangle& a, const Rectangle& b);

/// With `margin` more on each side.
inline Rectangle grown(const Rectangle& part, int margin) {
  return {part.x - margin, part.y - margin, part.width + 2 * margin, part.height + 2 * margin};
}

/// `part`, counted from the corner of `whole`.
inline Rectangle relative_to(const Rectangle& whole, const Rectangle& part) {
  return {part.x - whole.x, part.y - whole.y, part.width, part.height};
}

}  // namespace smalti::slide
