#include "io/photo/tiff_file.h"

#include <fmt/format.h>

#include <cstdlib>

#include "core/image_checks.h"
#include "core/memory.h"
#include "io/photo/formats.h"
#include "smalti/error.h"

namespace smalti::photo {

using vips::VImage;

template <class T>
T TiffFile::field(std::uint32_t tag) const {
  T value = 0;
  TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
  return value;
}

// Not mapped, and with the places of the strips left unread until they are needed.
TiffFile::TiffFile(const std::filesystem::path& path) : tiff_(open_tiff_handle(path, "rmD")) {
  if (!tiff_) refuse_damaged(PhotoFormat::kTiff);
  count_pictures();
  require_known_kind();
}

void TiffFile::count_pictures() {
  TIFF* const tiff = tiff_.get();
  const std::int64_t width = field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  const std::int64_t height = field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  require_image_size(width, height, "it");
  const auto is = [&](std::uint32_t kinds) {
    return (field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & kinds) != 0;
  };
  const bool reduced = is(FILETYPE_REDUCEDIMAGE);
  std::uint16_t children = 0;
  std::uint64_t* offsets = nullptr;
  TIFFGetField(tiff, TIFFTAG_SUBIFD, &children, &offsets);
  if (reduced && children > 0) {
    throw InputError("it starts with a thumbnail, as camera raw files do; export the full picture");
  }

  pictures_ = static_cast<int>(field<std::uint32_t>(TIFFTAG_IMAGEDEPTH));
  while (TIFFLastDirectory(tiff) == 0) {
    if (TIFFReadDirectory(tiff) == 0) refuse_damaged(PhotoFormat::kTiff);
    const std::int64_t across = field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    const std::int64_t down = field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    const bool smaller = across < width && down <= height;
    // Not every pyramid marks its levels.
    const bool level = smaller && TIFFIsTiled(tiff) != 0 &&
                       std::abs(across * height - down * width) <= width + height;
    if (!is(FILETYPE_MASK) && !level && !(smaller && is(FILETYPE_REDUCEDIMAGE))) ++pictures_;
  }
  if (TIFFCurrentDirectory(tiff) != 0 && TIFFSetDirectory(tiff, 0) == 0) {
    refuse_damaged(PhotoFormat::kTiff);
  }
}

void TiffFile::require_known_kind() const {
  const auto refuse = [](std::string_view kind, std::string_view instead) {
    throw InputError(fmt::format("a TIFF {} is not read; save it {}", kind, instead));
  };
  const int bits = field(TIFFTAG_BITSPERSAMPLE);
  const int format = field(TIFFTAG_SAMPLEFORMAT);
  if (bits > 32 || (format == SAMPLEFORMAT_IEEEFP && bits != 32) || (bits > 8 && bits % 16 != 0)) {
    refuse(
        fmt::format("with {}-bit {}", bits, format == SAMPLEFORMAT_IEEEFP ? "floats" : "samples"),
        "with 32-bit floats");
  }
  if (const int compression = field(TIFFTAG_COMPRESSION); TIFFIsCODECConfigured(compression) == 0) {
    refuse(fmt::format("with compression {}", compression), "with LZW, Deflate or none");
  }
  if (TIFFIsTiled(tiff_.get()) != 0 && field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE &&
      field(TIFFTAG_SAMPLESPERPIXEL) > 1) {
    refuse("in tiles with a plane for each channel", "in strips, or interleaved");
  }
  switch (const int colours = field(TIFFTAG_PHOTOMETRIC)) {
    case PHOTOMETRIC_MINISWHITE:
      if (format != SAMPLEFORMAT_UINT || bits > 16) {
        refuse("of floats, signed or 32-bit integers with 0 for white", "with 0 for black");
      }
      break;
    case PHOTOMETRIC_YCBCR:
      if (bits != 8 || field(TIFFTAG_SAMPLESPERPIXEL) != 3) {
        refuse("in YCbCr with other than three channels of 8 bits", "as RGB");
      }
      break;
    case PHOTOMETRIC_SEPARATED:
      if (field(TIFFTAG_INKSET) != INKSET_CMYK || field(TIFFTAG_SAMPLESPERPIXEL) < 4) {
        refuse("in inks other than CMYK", "as RGB");
      }
      break;
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_LOGLUV:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_PALETTE:
    case PHOTOMETRIC_RGB:
      break;
    default:
      refuse(fmt::format("with photometric interpretation {}", colours), "as RGB or grey");
  }
}

int TiffFile::last_extra_sample() const {
  std::uint16_t count = 0;
  std::uint16_t* kinds = nullptr;
  TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count > 0 ? kinds[count - 1] : -1;
}

bool TiffFile::is_plain_ycbcr() const {
  return field(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR &&
         (field(TIFFTAG_COMPRESSION) != COMPRESSION_JPEG ||
          field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE);
}

VImage TiffFile::ycbcr_as_rgb(bool with_pixels) const {
  const auto width = static_cast<int>(field<std::uint32_t>(TIFFTAG_IMAGEWIDTH));
  const auto height = static_cast<int>(field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
  const int orientation = field(TIFFTAG_ORIENTATION);
  VImage image = VImage::black(width, height, VImage::option()->set("bands", 4));
  if (with_pixels) {
    require_memory(7.0 * width * height, "it");
    image = VImage(vips_image_new_memory());
    VipsImage* const rgba = image.get_image();
    vips_image_init_fields(rgba, width, height, 4, VIPS_FORMAT_UCHAR, VIPS_CODING_NONE,
                           VIPS_INTERPRETATION_sRGB, 1, 1);
    // Asking for the file's own orientation leaves the rows as they are stored.
    if (vips_image_write_prepare(rgba) != 0 ||
        TIFFReadRGBAImageOriented(tiff_.get(), width, height,
                                  reinterpret_cast<std::uint32_t*>(rgba->data), orientation,
                                  1) == 0) {
      refuse_damaged(PhotoFormat::kTiff);
    }
  }
  image = image.extract_band(0, VImage::option()->set("n", 3));
  image.set(VIPS_META_ORIENTATION, orientation);
  std::uint32_t size = 0;
  void* profile = nullptr;
  if (TIFFGetField(tiff_.get(), TIFFTAG_ICCPROFILE, &size, &profile) != 0) {
    vips_image_set_blob_copy(image.get_image(), VIPS_META_ICC_NAME, profile, size);
  }
  return image;
}

}  // namespace smalti::photo
