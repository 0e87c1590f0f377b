// Hamamatsu, Leica, MIRAX, Philips, Sakura, Trestle and Ventana slides, through OpenSlide.
#include <fmt/format.h>
#include <openslide.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "io/slide/formats.h"
#include "io/slide/tiff_description.h"
#include "smalti/error.h"

namespace smalti::slide {
namespace {

namespace fs = std::filesystem;
using Handle = std::shared_ptr<openslide_t>;

/// OpenSlide's pixels depend a little on the region that is asked for, so it is always asked for
/// the same squares.
constexpr int kTileSide = 512;

void check(const Handle& handle) {
  if (const char* const error = openslide_get_error(handle.get())) throw InputError(error);
}

Handle open_handle(const fs::path& path) {
  openslide_t* const opened = openslide_open(path.c_str());
  if (opened == nullptr) throw InputError("OpenSlide does not recognise it");
  Handle handle(opened, openslide_close);
  check(handle);
  return handle;
}

class VendorLevel : public Level {
 public:
  VendorLevel(const TileGrid& its_grid, fs::path path, Handle handle, int number)
      : Level(its_grid), path_(std::move(path)), handle_(std::move(handle)), number_(number) {
    downsample = openslide_get_level_downsample(handle_.get(), number);
  }

  void read(int column, int row, int /*reduction*/, RgbView tile) const override {
    const Rectangle part = grid.visible(column, row);
    Image<std::uint32_t> argb(part.width, part.height);
    const auto read_with = [&](const Handle& handle) {
      openslide_read_region(handle.get(), argb.row(0), std::llround(part.x * downsample),
                            std::llround(part.y * downsample), number_, part.width, part.height);
    };
    read_with(handle_);
    if (openslide_get_error(handle_.get()) != nullptr) {
      // One thread's error fails every thread's reads. A new handle shows whose it was.
      const Handle fresh = open_handle(path_);
      read_with(fresh);
      check(fresh);
    }
    for (int y = 0; y < part.height; ++y) {
      std::uint8_t* out = tile.row(y);
      for (const std::uint32_t pixel : std::span(argb.row(y), part.width)) {
        for (const int shift : {16, 8, 0}) *out++ = over_white(pixel >> shift & 0xff, pixel >> 24);
      }
    }
  }

 private:
  fs::path path_;
  Handle handle_;
  int number_;
};

/// MIRAX keeps its data in a folder of the slide's name, and VMS and VMU in files that they list.
std::vector<fs::path> files_of(const fs::path& path, const Handle& handle,
                               std::string_view vendor) {
  std::vector<fs::path> files{path};
  if (vendor == "mirax") {
    for (const auto& entry : fs::directory_iterator(fs::path(path).replace_extension())) {
      files.push_back(entry.path());
    }
  }
  for (auto name = openslide_get_property_names(handle.get()); *name != nullptr; ++name) {
    const std::string_view key = *name;
    if (key.starts_with("hamamatsu.ImageFile") || key == "hamamatsu.MapFile") {
      files.push_back(path.parent_path() / openslide_get_property_value(handle.get(), *name));
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

bool is_vendor_slide(const fs::path& path) {
  const char* const name = openslide_detect_vendor(path.c_str());
  const std::string_view vendor = name != nullptr ? name : "";
  return !vendor.empty() && vendor != "aperio" && vendor != "generic-tiff";
}

Slide open_vendor_slide(const fs::path& path) {
  const Handle handle = open_handle(path);
  const auto text = [&](const char* name) {
    const char* const value = openslide_get_property_value(handle.get(), name);
    return std::string_view(value != nullptr ? value : "");
  };
  const auto offset = [&](const char* name) {
    const double value = leading_number(text(name)).value_or(0);
    return std::abs(value) <= kMostSlideSide ? static_cast<int>(value) : 0;
  };
  const std::string_view vendor = text(OPENSLIDE_PROPERTY_NAME_VENDOR);

  Slide slide;
  slide.format = fmt::format("{}, through OpenSlide", vendor);
  slide.files = files_of(path, handle, vendor);
  slide.bounds_x = offset(OPENSLIDE_PROPERTY_NAME_BOUNDS_X);
  slide.bounds_y = offset(OPENSLIDE_PROPERTY_NAME_BOUNDS_Y);
  if (const std::optional<double> x = leading_number(text(OPENSLIDE_PROPERTY_NAME_MPP_X))) {
    slide.pixel_size = {*x, leading_number(text(OPENSLIDE_PROPERTY_NAME_MPP_Y)).value_or(*x)};
  }
  for (int number = 0; number < openslide_get_level_count(handle.get()); ++number) {
    std::int64_t width = 0;
    std::int64_t height = 0;
    openslide_get_level_dimensions(handle.get(), number, &width, &height);
    slide.levels.push_back(std::make_unique<VendorLevel>(
        checked_grid(width, height, kTileSide, kTileSide), path, handle, number));
  }
  if (slide.levels.empty()) throw InputError("it has no levels");
  return slide;
}

}  // namespace smalti::slide
