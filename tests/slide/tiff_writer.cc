#include <fmt/format.h>
#include <tiffio.h>

#include <map>
#include <memory>
#include <stdexcept>
#include <utility>

#include "slide_writer.h"

namespace smalti {
namespace {

void set_coding(TIFF* tiff, int channels, const TiffRecipe& recipe) {
  constexpr int kCompressions[] = {COMPRESSION_JPEG,          COMPRESSION_JPEG, 33003, 33005,
                                   COMPRESSION_ADOBE_DEFLATE, COMPRESSION_NONE};
  const bool ycbcr = recipe.coding == Coding::kJpegYcbcr && !recipe.planar;
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
               recipe.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, kCompressions[static_cast<int>(recipe.coding)]);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
               channels == 1 ? PHOTOMETRIC_MINISBLACK
               : ycbcr       ? PHOTOMETRIC_YCBCR
                             : PHOTOMETRIC_RGB);
  if (channels == 4) {
    const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
  }
}

Picture channel_of(PictureView picture, int channel) {
  Picture plane(picture.width, picture.height);
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) plane(x, y) = picture(x, y, channel);
  }
  return plane;
}

void write_plane(TIFF* tiff, PictureView picture, int level, int plane, const Rectangle& whole,
                 const TiffRecipe& recipe) {
  const int side = recipe.tile;
  std::map<std::pair<int, int>, std::string> encoded;
  for (int y = 0; y < whole.height; y += side) {
    for (int x = 0; x < whole.width; x += side) {
      std::string& known = encoded[{x % picture.width, y % picture.height}];
      if (known.empty()) {
        known = encode_tile(repeated(picture, {x, y, side, side}), recipe.coding, recipe.quality);
      }
      std::string bytes = known;
      if (recipe.tamper) recipe.tamper(level, x / side, y / side, bytes);
      if (!bytes.empty() && TIFFWriteRawTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane),
                                             bytes.data(), std::ssize(bytes)) < 0) {
        throw std::runtime_error("cannot write a tile");
      }
    }
  }
}

}  // namespace

std::string aperio(double mpp) {
  return fmt::format("Aperio Image Library, generated\r\n|AppMag = {:.0f}|MPP = {}", 10 / mpp, mpp);
}

Picture shrunk(PictureView picture, int factor) {
  Picture result(picture.width / factor, picture.height / factor, picture.channels);
  const int count = factor * factor;
  for (int y = 0; y < result.height(); ++y) {
    for (int x = 0; x < result.width(); ++x) {
      for (int c = 0; c < picture.channels; ++c) {
        int sum = count / 2;
        for (int i = 0; i < count; ++i)
          sum += picture(x * factor + i % factor, y * factor + i / factor, c);
        result(x, y, c) = static_cast<std::uint8_t>(sum / count);
      }
    }
  }
  return result;
}

void write_tiff_slide(const std::filesystem::path& path, PictureView picture,
                      const TiffRecipe& recipe) {
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> file(TIFFOpen(path.c_str(), "w8"), TIFFClose);
  TIFF* const tiff = file.get();
  if (tiff == nullptr) throw std::runtime_error("cannot create " + path.string());
  for (int level = 0; level < std::ssize(recipe.downsamples); ++level) {
    const int downsample = recipe.downsamples[level];
    const Rectangle whole{0, 0, (recipe.width > 0 ? recipe.width : picture.width) / downsample,
                          (recipe.height > 0 ? recipe.height : picture.height) / downsample};
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, level > 0 ? FILETYPE_REDUCEDIMAGE : 0);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, whole.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, whole.height);
    TIFFSetField(tiff, TIFFTAG_TILEWIDTH, recipe.tile);
    TIFFSetField(tiff, TIFFTAG_TILELENGTH, recipe.tile);
    set_coding(tiff, picture.channels, recipe);
    if (!recipe.description.empty() && (level == 0 || !recipe.nested)) {
      TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, recipe.description.c_str());
    }
    if (recipe.pixels_per_centimetre) {
      TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER);
      TIFFSetField(tiff, TIFFTAG_XRESOLUTION, *recipe.pixels_per_centimetre / downsample);
      TIFFSetField(tiff, TIFFTAG_YRESOLUTION, *recipe.pixels_per_centimetre / downsample);
    }
    if (level == 0 && recipe.nested) {
      const std::vector<std::uint64_t> offsets(recipe.downsamples.size() - 1);
      TIFFSetField(tiff, TIFFTAG_SUBIFD, static_cast<int>(offsets.size()), offsets.data());
    }
    TIFFWriteCheck(tiff, 1, "write_tiff_slide");  // Makes the tile tables, even for no tiles.

    const Picture pixels = shrunk(picture, downsample);
    if (recipe.planar) {
      for (int c = 0; c < picture.channels; ++c)
        write_plane(tiff, channel_of(pixels, c), level, c, whole, recipe);
    } else {
      write_plane(tiff, pixels, level, 0, whole, recipe);
    }
    if (TIFFWriteDirectory(tiff) == 0) throw std::runtime_error("cannot write " + path.string());
  }
}

}  // namespace smalti
