// A picture of panels in rows and columns, for comparing images by eye.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace smalti {

struct PanelSheet {
  /// The size of every panel, in pixels.
  int width = 0;
  int height = 0;
  /// Each pixel is drawn as a square of this side.
  int scale = 1;
  /// Plain UTF-8 text above each column; their number is the number of columns. A caption that is
  /// wider than its column wraps.
  std::vector<std::string> captions;
  /// Whole rows of panels, left to right and then downwards. Pixels run the same way. A
  /// panel has one sample a pixel, grey, or three, RGB.
  std::vector<std::vector<std::uint8_t>> panels;
};

/// Writes an 8-bit PNG, grey if every panel is, with white captions on black. Throws InputError if
/// the sheet's sizes disagree, and Error if drawing or writing fails.
void write_panel_sheet(const std::filesystem::path& path, const PanelSheet& sheet);

}  // namespace smalti
