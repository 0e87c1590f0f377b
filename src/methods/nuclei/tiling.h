// The working pixels, about 0.5 um wide, in which nuclei are found, and the tiles that cover them.
#pragma once

#include <cstddef>

#include "core/rounding.h"
#include "smalti/image.h"
#include "smalti/nuclei.h"

namespace smalti::nuclei {

constexpr double kWorkingPixel = 0.5;  // um
/// Tiles start at multiples of this, in working pixels.
constexpr int kTileStep = 32;
constexpr int kDefaultTileSize = 1024;
/// The longest side of a slide, in working pixels: half a metre.
constexpr int kLongestSide = 1 << 20;

/// A slide's working pixels. The first one's corner is that of the first full-resolution pixel.
struct Frame {
  /// Throws InputError for a pixel size or a size that cannot be a slide's.
  Frame(int slide_width, int slide_height, PixelSize slide_pixel);

  int full_width;
  int full_height;
  PixelSize full_pixel;
  /// Full-resolution pixels to a working pixel. A scale within 3% of 1, 2, 4 or 8 is taken as
  /// exactly that, since such pixels need no interpolation.
  double scale_x;
  double scale_y;
  int width;
  int height;
};

/// The image that pixels are read from: the slide itself, a level of its pyramid, or either one
/// decoded at a reduced scale. Its corner is the slide's. It is fastest where its downsample is the
/// frame's scale, or half of it.
struct Level {
  int width = 0;
  int height = 0;
  /// Full-resolution pixels to one of its own.
  double downsample_x = 1;
  double downsample_y = downsample_x;
};

/// What a window shows where it reaches past the frame.
enum class Surround { kWhite, kRepeatedEdge };

/// Tiles are numbered row by row.
class TileGrid {
 public:
  /// The side is rounded up to a multiple of kTileStep.
  TileGrid(const Frame& frame, int side);

  int side() const { return side_; }
  int columns() const { return (width_ + side_ - 1) / side_; }
  int rows() const { return (height_ + side_ - 1) / side_; }
  std::size_t size() const { return static_cast<std::size_t>(columns()) * rows(); }
  /// In working pixels. The last row and column end with the frame.
  Rectangle tile(std::size_t index) const;

 private:
  int width_;
  int height_;
  int side_;
};

}  // namespace smalti::nuclei
