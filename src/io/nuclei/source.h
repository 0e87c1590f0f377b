// What a list of nuclei was found in, and how.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "smalti/nucleus.h"

namespace smalti {

struct NucleiSource {
  std::string slide;  ///< An absolute path.
  int width = 0;      ///< In pixels at full resolution.
  int height = 0;
  PixelSize pixel;
  /// Where the scanned area starts. GeoJSON counts pixels from there, as QuPath does.
  int bounds_x = 0;
  int bounds_y = 0;
  /// read_picture(slide) gives these pixels, so label images and overlays are allowed.
  bool plain_image = false;
  /// The names and values of the options that decide which nuclei are found.
  std::vector<std::pair<std::string, std::string>> options;

  std::vector<std::string> values_of(std::string_view option) const {
    std::vector<std::string> values;
    for (const auto& [name, value] : options) {
      if (name == option) values.push_back(value);
    }
    return values;
  }
};

}  // namespace smalti
