// Aperio SVS, OME-TIFF and other TIFFs: which directories are the slide, and its pixel size.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/slide/formats.h"
#include "io/slide/tiff_description.h"
#include "io/slide/tiff_file.h"
#include "smalti/error.h"

namespace smalti::slide {
namespace {

/// A TIFF with more is a stack, of which the rest has no bearing on the slide.
constexpr std::size_t kMostPages = 1024;

struct Page {
  std::uint64_t offset = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;
  bool tiled = false;
  bool reduced = false;
  /// A picture of the label or of the whole glass, or a mask.
  bool aside = false;
  std::vector<std::uint64_t> children;

  std::int64_t pixels() const { return std::min(width, 1L << 31) * std::min(height, 1L << 31); }
};

Page read_page(const TiffFile& tiff) {
  Page page{TIFFCurrentDirOffset(tiff.get()), tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
            tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH), TIFFIsTiled(tiff.get()) != 0};
  const auto kind = tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE);
  const std::string description = tiff.description();
  page.reduced = (kind & FILETYPE_REDUCEDIMAGE) != 0;
  page.aside = (kind & FILETYPE_MASK) != 0 || description.find("\nlabel ") != std::string::npos ||
               description.find("\nmacro ") != std::string::npos;
  std::uint16_t count = 0;
  const std::uint64_t* offsets = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_SUBIFD, &count, &offsets) != 0) {
    page.children.assign(offsets, offsets + count);
  }
  return page;
}

std::vector<Page> read_pages(TiffFile& tiff) {
  std::vector<Page> pages{read_page(tiff)};
  while (TIFFLastDirectory(tiff.get()) == 0 && pages.size() < kMostPages) {
    if (TIFFReadDirectory(tiff.get()) == 0) tiff.check(false);
    pages.push_back(read_page(tiff));
  }
  return pages;
}

std::optional<PixelSize> size_from_resolution(const TiffFile& tiff, std::string_view description) {
  const double x = tiff.field<float>(TIFFTAG_XRESOLUTION);
  const double y = tiff.field<float>(TIFFTAG_YRESOLUTION);
  std::optional<double> unit = imagej_unit(description);
  if (!unit) {
    const auto code = tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT);
    if (code == RESUNIT_INCH) unit = 25400;
    if (code == RESUNIT_CENTIMETER) unit = 10000;
  }
  if (!unit || !(x > 0)) return std::nullopt;
  return PixelSize{*unit / x, *unit / (y > 0 ? y : x)};
}

/// The current directory is `full`.
void apply_ome(const std::vector<OmeImage>& images, const Page& full, const TiffFile& tiff,
               Slide& slide) {
  slide.format = "OME-TIFF";
  const auto image = std::ranges::find_if(images, [&](const OmeImage& one) {
    return one.width == full.width && one.height == full.height;
  });
  if (image == images.end()) return;
  if (image->channels > 1 && tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) == 1) {
    refuse_fluorescence(fmt::format("its {} channels are separate grey images", image->channels));
  }
  // Writers that know no size put 1, and derive the resolution tags from it.
  const bool placeholder = image->pixel_size && image->pixel_size->x == 1;
  if (image->pixel_size) slide.pixel_size = placeholder ? std::nullopt : image->pixel_size;
}

/// Whether a page that is not marked as a level or a label shows something that `full` does not.
bool is_another_image(const Page& page, const Page& full, const std::vector<OmeImage>& ome) {
  if (!ome.empty()) {
    return std::ranges::any_of(ome, [&](const OmeImage& one) {
      return !one.aside && one.width == page.width && one.height == page.height;
    });
  }
  // A level has the shape of full resolution, but for the rounding of its sides.
  const auto ratio = [](std::int64_t a, std::int64_t b) {
    return static_cast<double>(a) / static_cast<double>(std::max<std::int64_t>(b, 1));
  };
  const double stretch = ratio(page.width, full.width) - ratio(page.height, full.height);
  return page.pixels() > full.pixels() / 3 ||
         std::abs(stretch) > ratio(1, full.width) + ratio(1, full.height);
}

void add_lower_level(TiffFile& tiff, const std::filesystem::path& path, int white, Slide& slide) {
  const Page page = read_page(tiff);
  if (!page.tiled || page.aside) return;
  const auto downsample = downsample_between(slide.levels.front()->grid, tiff_grid(tiff));
  const auto same = [&](const auto& level) { return level->downsample == downsample; };
  if (!downsample || std::ranges::any_of(slide.levels, same)) return;
  slide.levels.push_back(make_tiff_level(path, tiff, white));
  slide.levels.back()->downsample = *downsample;
}

}  // namespace

Slide open_tiff_slide(const std::filesystem::path& path) {
  TiffFile tiff(path);
  const std::string description = tiff.description();
  const bool aperio = description.starts_with("Aperio");
  const std::vector<OmeImage> ome = ome_images(description);
  const std::vector<Page> pages = read_pages(tiff);
  // A label or an overview may come first. A plain image is always the first page.
  const Page& largest = *std::ranges::max_element(pages, {}, &Page::pixels);
  const Page& full = largest.tiled ? largest : pages.front();
  tiff.go_to(full.offset);

  Slide slide;
  slide.format = aperio ? "Aperio SVS" : "tiled TIFF";
  if (aperio) slide.pixel_size = aperio_pixel_size(description);
  if (!slide.pixel_size) slide.pixel_size = size_from_resolution(tiff, description);
  if (!ome.empty()) apply_ome(ome, full, tiff, slide);
  const auto others = std::ranges::count_if(pages, [&](const Page& page) {
    return &page != &full && !aperio && !page.reduced && !page.aside &&
           is_another_image(page, full, ome);
  });
  if (others > 0) {
    slide.warnings.push_back(fmt::format("{} holds {} images; only image {} was searched",
                                         path.string(), others + 1, &full - pages.data() + 1));
  }
  if (!full.tiled) return slide;

  if (tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) < 3 &&
      tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_PALETTE) {
    refuse_fluorescence("its channels are grey images");
  }
  slide.plain = !aperio && ome.empty() && &full == pages.data() && full.pixels() <= kMaxPixels &&
                tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION) == ORIENTATION_TOPLEFT;
  const int white = sixteen_bit_white(path, tiff);
  slide.levels.push_back(make_tiff_level(path, tiff, white));
  std::vector<std::uint64_t> lower = full.children;
  // An OME-TIFF's other pages are other images, whatever their shape.
  for (const Page& page : pages) {
    if (aperio || (ome.size() <= 1 && page.reduced)) lower.push_back(page.offset);
  }
  for (const std::uint64_t offset : lower) {
    tiff.go_to(offset);
    add_lower_level(tiff, path, white, slide);
  }
  std::ranges::stable_sort(slide.levels, {}, &Level::downsample);
  return slide;
}

}  // namespace smalti::slide
