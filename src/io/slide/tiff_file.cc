#include "io/slide/tiff_file.h"

#include <array>
#include <cstdio>
#include <string_view>
#include <utility>

#include "io/slide/formats.h"
#include "smalti/error.h"

namespace smalti::slide {
namespace {

/// libtiff only warns of this, and takes the rest for tiles of bare glass.
constexpr std::string_view kShortList = "it lists too few tiles for its size";

int keep_first(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format,
               va_list arguments) {
  auto* const message = static_cast<std::string*>(kept);
  if (message->empty()) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    *message = text.data();
  }
  return 1;
}

/// These codecs only warn where they make up or drop pixels. Other warnings are about tags.
int keep_damage(TIFF* tiff, void* kept, const char* module, const char* format, va_list arguments) {
  std::string text;
  keep_first(tiff, &text, module, format, arguments);
  const bool damage = text.starts_with("Corrupt JPEG data") || text.starts_with("Premature end") ||
                      (module != nullptr && std::string_view(module) == "PackBitsDecode");
  auto* const message = static_cast<std::string*>(kept);
  if (damage && message->empty()) *message = text;
  if (module != nullptr && std::string_view(module) == "TIFFFetchStripThing") *message = kShortList;
  return 1;
}

}  // namespace

// Not mapped, so that pages once read do not stay; and the tile tables are read on demand.
TiffFile::TiffFile(const std::filesystem::path& path)
    : tiff_(open_tiff_handle(path, "rmD", keep_first, keep_damage, &error_)) {
  // An error that libtiff gets over is about a tag that does not matter.
  if (tiff_ && error_ != kShortList) error_.clear();
  check(tiff_ != nullptr);
}

void TiffFile::go_to(std::uint64_t directory) {
  const bool moved = TIFFSetSubDirectory(get(), directory) != 0;
  if (moved && error_ != kShortList) error_.clear();
  check(moved);
}

void TiffFile::check(bool succeeded) {
  if (succeeded && error_.empty()) return;
  const std::string detail = std::exchange(error_, {});
  throw InputError("the TIFF is cut short, damaged or of an unknown kind" +
                   (detail.empty() ? "" : " (" + detail + ")"));
}

std::string TiffFile::description() const {
  const char* const text = field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  return text != nullptr ? text : "";
}

TileGrid tiff_grid(const TiffFile& tiff) {
  return checked_grid(
      tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
      tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH), tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH));
}

}  // namespace smalti::slide
