#include "methods/nuclei/tiling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "smalti/error.h"

namespace smalti::nuclei {
namespace {

double scale_of(double pixel) {
  if (!(pixel >= kFinestPixel && pixel <= kCoarsestPixel)) {
    throw InputError(fmt::format(
        "mpp, the pixel size, must be from {} to {} micrometres, not {:g} (a 40x scan has about "
        "0.25, and a 20x scan 0.5)",
        kFinestPixel, kCoarsestPixel, pixel));
  }
  const double scale = kWorkingPixel / pixel;
  for (const double whole : {1.0, 2.0, 4.0, 8.0}) {
    if (std::abs(scale / whole - 1) <= 0.03) return whole;
  }
  return scale;
}

int working_length(int pixels, double scale) {
  if (pixels < 1) throw InputError("the slide has no pixels");
  const double length = std::ceil(pixels / scale);
  if (length > kLongestSide) {
    throw InputError(fmt::format("the slide is {:.0f} mm long, and the most is {:.0f} mm",
                                 length * kWorkingPixel / 1000,
                                 kLongestSide * kWorkingPixel / 1000));
  }
  return static_cast<int>(length);
}

}  // namespace

Frame::Frame(int slide_width, int slide_height, PixelSize slide_pixel)
    : full_width(slide_width),
      full_height(slide_height),
      full_pixel(slide_pixel),
      scale_x(scale_of(slide_pixel.x)),
      scale_y(scale_of(slide_pixel.y)),
      width(working_length(slide_width, scale_x)),
      height(working_length(slide_height, scale_y)) {}

TileGrid::TileGrid(const Frame& frame, int side)
    : width_(frame.width), height_(frame.height), side_(round_up(side, kTileStep)) {}

Rectangle TileGrid::tile(std::size_t index) const {
  const int x = static_cast<int>(index % columns()) * side_;
  const int y = static_cast<int>(index / columns()) * side_;
  return {x, y, std::min(side_, width_ - x), std::min(side_, height_ - y)};
}

}  // namespace smalti::nuclei
