#include "io/photo/panel_sheet.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/photo/libvips.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"

namespace smalti {
namespace {

using photo::GlibMemory;
using vips::VImage;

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
  const std::size_t pixels = static_cast<std::size_t>(sheet.width) * sheet.height;
  for (const auto& panel : sheet.panels) {
    if (panel.size() != pixels && panel.size() != 3 * pixels) {
      throw InputError(fmt::format("a panel has {} samples, not {} x {} or three times that",
                                   panel.size(), sheet.width, sheet.height));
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
  for (const auto& samples : sheet.panels) {
    const auto channels = static_cast<int>(samples.size() / sheet.width / sheet.height);
    const VImage panel =
        photo::wrap(PictureView{samples.data(), sheet.width, sheet.height, channels});
    panels.push_back(panel.zoom(sheet.scale, sheet.scale));
  }
  const auto in_columns = [&](const std::vector<VImage>& images) {
    const auto columns = static_cast<int>(captions.size());
    return VImage::arrayjoin(images, VImage::option()->set("across", columns)->set("shim", kGap));
  };
  return in_columns(captions).join(in_columns(panels), VIPS_DIRECTION_VERTICAL);
}

}  // namespace

void write_panel_sheet(const std::filesystem::path& path, const PanelSheet& sheet) try {
  check(sheet);
  photo::start_libvips();
  const VImage whole = draw(sheet).copy_memory();
  write_photo(path, PictureView{static_cast<const std::uint8_t*>(whole.data()), whole.width(),
                                whole.height(), whole.bands()});
} catch (const vips::VError& error) {
  throw Error(fmt::format("cannot draw {}: {}", path.string(), error.what()));
}

}  // namespace smalti
