// What the dialects of TIFF say in the description of an image.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/slide/slide.h"

namespace smalti::slide {

/// The number at the start of the text, after any spaces. A comma may stand for the point.
std::optional<double> leading_number(std::string_view text);

std::optional<PixelSize> aperio_pixel_size(std::string_view description);

/// The micrometres in the unit that ImageJ gives a resolution in.
std::optional<double> imagej_unit(std::string_view description);

struct OmeImage {
  std::int64_t width = 0;
  std::int64_t height = 0;
  int channels = 0;
  std::optional<PixelSize> pixel_size;
  /// Its name is that of a picture of the label or of the whole glass.
  bool aside = false;
};

/// Empty unless the description is OME-XML.
std::vector<OmeImage> ome_images(const std::string& description);

}  // namespace smalti::slide
