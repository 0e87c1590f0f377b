#include <fmt/format.h>

#include <algorithm>
#include <type_traits>

#include "io/file_writer.h"
#include "io/photo/formats.h"
#include "io/photo/libvips.h"
#include "io/png_encoder.h"
#include "io/staging_names.h"
#include "smalti/error.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;
using vips::VImage;

constexpr int kJpegQuality = 95;

VipsBlob* encode(const VImage& image, PhotoFormat format, std::span<const std::uint8_t> profile) {
  if (!profile.empty()) {
    vips_image_set_blob_copy(image.get_image(), VIPS_META_ICC_NAME, profile.data(), profile.size());
  }
  vips::VOption* options = VImage::option()->set("strip", profile.empty());
  if (format == PhotoFormat::kJpeg) {
    return image.jpegsave_buffer(
        options->set("Q", kJpegQuality)->set("subsample_mode", VIPS_FOREIGN_SUBSAMPLE_OFF));
  }
  // Without loss, Q is only how hard to try.
  return image.webpsave_buffer(options->set("lossless", true)->set("effort", 1)->set("Q", 25));
}

void write_jpeg_or_webp(const fs::path& path, PhotoFormat format, PictureView image,
                        std::span<const std::uint8_t> profile) try {
  Picture dense;
  if (const std::ptrdiff_t count = std::ptrdiff_t{image.width} * image.channels;
      image.stride != count) {
    dense = Picture(image.width, image.height, image.channels);
    for (int y = 0; y < image.height; ++y) std::copy_n(image.row(y), count, dense.row(y));
    image = dense;
  }
  photo::start_libvips();
  const std::unique_ptr<VipsArea, decltype(&vips_area_unref)> encoded(
      VIPS_AREA(encode(photo::wrap(image), format, profile)), vips_area_unref);
  FileWriter file(path);
  file.write(encoded->data, encoded->length);
  file.close();
} catch (const vips::VError&) {
  throw Error(fmt::format("cannot write {}: the {} encoder failed", without_staging(path),
                          photo::format_name(format)));
}

template <class T>
void write_png(const fs::path& path, ImageView<const T> image,
               std::span<const std::uint8_t> profile) {
  FileWriter file(path);
  encode_png(image, profile,
             [&](const std::uint8_t* bytes, std::size_t count) { file.write(bytes, count); });
  file.close();
}

template <class T>
void write(const fs::path& path, ImageView<const T> image, SampleType type,
           std::span<const std::uint8_t> profile) {
  check_photo_output(path, {image.width, image.height, image.channels, type});
  const PhotoFormat format = photo_format_by_name(path).value_or(PhotoFormat::kPng);
  if (format == PhotoFormat::kTiff) return photo::write_tiff(path, image, profile);
  // The check leaves only the formats that hold a T.
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    if (format != PhotoFormat::kPng) return write_jpeg_or_webp(path, format, image, profile);
  }
  if constexpr (std::is_same_v<T, float>) {
    photo::write_pfm(path, image);
  } else {
    write_png(path, image, profile);
  }
}

}  // namespace

void write_photo(const fs::path& path, ImageView<const std::uint8_t> image,
                 std::span<const std::uint8_t> profile) {
  write(path, image, SampleType::kUint8, profile);
}

void write_photo(const fs::path& path, ImageView<const std::uint16_t> image,
                 std::span<const std::uint8_t> profile) {
  write(path, image, SampleType::kUint16, profile);
}

void write_photo(const fs::path& path, ImageView<const float> image,
                 std::span<const std::uint8_t> profile) {
  write(path, image, SampleType::kFloat, profile);
}

}  // namespace smalti
