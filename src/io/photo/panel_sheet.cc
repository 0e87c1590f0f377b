#include "io/photo/panel_sheet.h"

#include <fmt/format.h>
#include <vips/vips8>

#include <algorithm>
#include <memory>

#include "io/file_writer.h"
#include "smalti/error.h"

namespace smalti {
namespace {

using vips::VImage;
using GlibMemory = std::unique_ptr<void, decltype(&g_free)>;

constexpr int kGap = 4;

void check(const PanelSheet& sheet) {
  if (sheet.width < 1 || sheet.height < 1 || sheet.scale < 1) {
    throw InputError("a panel's width, height and scale must be 1 or more");
  }
  if (sheet.captions.empty() || sheet.panels.empty() ||
      sheet.panels.size() % sheet.captions.size() != 0) {
    throw InputError(fmt::format("{} panels do not make whole rows of {}", sheet.panels.size(),
                                 sheet.captions.size()));
  }
  for (const auto& panel : sheet.panels) {
    if (panel.size() != static_cast<std::size_t>(sheet.width) * sheet.height) {
      throw InputError(fmt::format("a panel has {} pixels, not {} x {}", panel.size(), sheet.width,
                                   sheet.height));
    }
  }
}

VImage draw_caption(const std::string& caption, int width) {
  // libvips refuses text that leaves no ink.
  if (caption.find_first_not_of(" \t\n") == std::string::npos) return VImage::black(1, 1);
  const GlibMemory markup(g_markup_escape_text(caption.c_str(), -1), g_free);
  return VImage::text(static_cast<const char*>(markup.get()),
                      VImage::option()
                          ->set("font", "sans 16")
                          ->set("width", width)
                          ->set("align", VIPS_ALIGN_CENTRE)
                          ->set("wrap", VIPS_TEXT_WRAP_WORD_CHAR));
}

VImage draw(const PanelSheet& sheet) {
  const int width = sheet.width * sheet.scale;
  std::vector<VImage> captions;
  int height = 0;
  for (const std::string& caption : sheet.captions) {
    captions.push_back(draw_caption(caption, width));
    height = std::max(height, captions.back().height() + 2 * kGap);
  }
  for (VImage& caption : captions) {
    caption = caption.gravity(VIPS_COMPASS_DIRECTION_CENTRE, width, height);
  }
  std::vector<VImage> panels;
  panels.reserve(sheet.panels.size());
  for (const auto& pixels : sheet.panels) {
    const VImage panel(vips_image_new_from_memory_copy(pixels.data(), pixels.size(), sheet.width,
                                                       sheet.height, 1, VIPS_FORMAT_UCHAR));
    if (panel.is_null()) throw vips::VError();
    panels.push_back(panel.zoom(sheet.scale, sheet.scale));
  }
  const auto in_columns = [&](const std::vector<VImage>& images) {
    const auto columns = static_cast<int>(captions.size());
    return VImage::arrayjoin(images, VImage::option()->set("across", columns)->set("shim", kGap));
  };
  return in_columns(captions)
      .join(in_columns(panels), VIPS_DIRECTION_VERTICAL)
      .copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_B_W));
}

}  // namespace

void write_panel_sheet(const std::filesystem::path& path, const PanelSheet& sheet) {
  check(sheet);
  void* bytes = nullptr;
  std::size_t count = 0;
  try {
    static const int status = VIPS_INIT("smalti");
    if (status != 0) throw vips::VError();
    draw(sheet).write_to_buffer(".png", &bytes, &count);
  } catch (const vips::VError& error) {
    throw Error(fmt::format("cannot draw {}: {}", path.string(), error.what()));
  }
  const GlibMemory png(bytes, g_free);
  FileWriter file(path);
  file.write(png.get(), count);
  file.close();
}

}  // namespace smalti
