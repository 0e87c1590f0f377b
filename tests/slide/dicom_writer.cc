#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <string_view>

#include "slide_writer.h"

namespace smalti {
namespace {

constexpr std::uint32_t kUndefinedLength = 0xffffffff;

std::string number(std::uint32_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> 8 * i);
  return text;
}

std::string tag(std::uint32_t code) { return number(code >> 16, 2) + number(code, 2); }

std::string element(std::uint32_t code, const std::string& type, std::string value) {
  if (value.size() % 2 != 0) value += type == "UI" ? '\0' : ' ';
  const bool is_long = type == "OB" || type == "SQ";
  return tag(code) + type + (is_long ? number(0, 2) : "") + number(value.size(), is_long ? 4 : 2) +
         value;
}

std::string item(std::string value) {
  if (value.size() % 2 != 0) value += '\0';
  return tag(0xfffe'e000) + number(value.size(), 4) + value;
}

/// A sequence of one item, where both end with delimiters instead of giving their lengths.
std::string delimited(std::uint32_t code, const std::string& value) {
  const std::string undefined = number(kUndefinedLength, 4);
  return tag(code) + "SQ" + number(0, 2) + undefined + tag(0xfffe'e000) + undefined + value +
         tag(0xfffe'e00d) + number(0, 4) + tag(0xfffe'e0dd) + number(0, 4);
}

struct Frame {
  int x = 0;
  int y = 0;
  std::string bytes;
};

std::vector<Frame> frames_of(PictureView picture, const DicomRecipe& recipe) {
  std::vector<Frame> frames;
  const int side = recipe.tile;
  for (int y = 0; y < picture.height; y += side) {
    for (int x = 0; x < picture.width; x += side) {
      std::string bytes = encode_tile(repeated(picture, {x, y, side, side}), recipe.coding);
      if (recipe.tamper) recipe.tamper(0, x / side, y / side, bytes);
      if (!bytes.empty()) frames.push_back({x, y, bytes});
    }
  }
  if (recipe.sparse) std::ranges::reverse(frames);
  frames.erase(frames.begin(), frames.begin() + recipe.first_frame);
  if (recipe.frames) frames.resize(*recipe.frames);
  return frames;
}

std::string pixel_data(const std::vector<Frame>& frames, const DicomRecipe& recipe) {
  std::string data;
  if (recipe.coding == Coding::kNone) {
    for (const Frame& frame : frames) data += frame.bytes;
    return element(0x7fe0'0010, "OB", data);
  }
  data = tag(0x7fe0'0010) + "OB" + number(0, 2) + number(kUndefinedLength, 4) + item("");
  for (const Frame& frame : frames) {
    const std::size_t step = (frame.bytes.size() / recipe.fragments + 2) / 2 * 2;
    for (std::size_t at = 0; at < frame.bytes.size(); at += step)
      data += item(frame.bytes.substr(at, step));
  }
  return data + tag(0xfffe'e0dd) + number(0, 4);
}

}  // namespace

void write_dicom_level(const std::filesystem::path& path, PictureView picture,
                       const DicomRecipe& recipe) {
  constexpr const char* kSyntaxes[] = {".4.50", ".4.50", ".4.90", ".4.90", "", ".1"};
  constexpr const char* kColours[] = {"YBR_FULL_422", "RGB", "YBR_FULL", "YBR_RCT", "", "RGB"};
  const auto coding = static_cast<int>(recipe.coding);
  const std::string kind = "1.2.840.10008.5.1.4.1.1.77.1.6";
  const std::vector<Frame> frames = frames_of(picture, recipe);

  const std::string meta =
      element(0x0002'0001, "OB", number(256, 2)) + element(0x0002'0002, "UI", kind) +
      element(0x0002'0003, "UI", "1.2.4") +
      element(0x0002'0010, "UI", std::string("1.2.840.10008.1.2") + kSyntaxes[coding]);
  std::ofstream file(path, std::ios::binary);
  file << std::string(128, '\0') << "DICM" << element(0x0002'0000, "UL", number(meta.size(), 4))
       << meta << element(0x0008'0008, "CS", "ORIGINAL\\PRIMARY\\" + recipe.kind + "\\NONE")
       << element(0x0008'0016, "UI", kind) << element(0x0020'000e, "UI", recipe.series)
       << element(0x0020'9228, "UL", number(recipe.first_frame, 4))
       << element(0x0020'9311, "CS", recipe.sparse ? "TILED_SPARSE" : "TILED_FULL")
       << element(0x0028'0002, "US", number(picture.channels, 2))
       << element(0x0028'0004, "CS", picture.channels == 1 ? "MONOCHROME2" : kColours[coding])
       << element(0x0028'0008, "IS", std::to_string(frames.size()))
       << element(0x0028'0010, "US", number(recipe.tile, 2))
       << element(0x0028'0011, "US", number(recipe.tile, 2))
       << element(0x0028'0100, "US", number(8, 2))
       << element(0x0048'0006, "UL", number(picture.width, 4))
       << element(0x0048'0007, "UL", number(picture.height, 4));
  const std::string spacing =
      element(0x0028'0030, "DS", fmt::format("{0:.8f}\\{0:.8f}", recipe.mpp / 1000));
  // An icon, whose size and pixels are not the slide's.
  file << delimited(0x0088'0200,
                    element(0x0028'0010, "US", number(1, 2)) + element(0x7fe0'0010, "OB", "icon"))
       << delimited(0x5200'9229, element(0x0028'9110, "SQ", item(spacing)));
  if (recipe.sparse) {
    std::string groups;
    for (const Frame& frame : frames) {
      groups += item(element(0x0048'021a, "SQ",
                             item(element(0x0048'021e, "SL", number(frame.x + 1, 4)) +
                                  element(0x0048'021f, "SL", number(frame.y + 1, 4)))));
    }
    file << element(0x5200'9230, "SQ", groups);
  }
  file << pixel_data(frames, recipe);
}

}  // namespace smalti
