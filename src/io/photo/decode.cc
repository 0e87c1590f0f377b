// JPEG, PNG, WebP and TIFF, through libvips.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <limits>
#include <utility>

#include "core/image_checks.h"
#include "io/photo/formats.h"
#include "io/photo/jpeg_check.h"
#include "io/photo/libvips.h"
#include "io/photo/tiff_file.h"
#include "smalti/error.h"

namespace smalti::photo {
namespace {

namespace fs = std::filesystem;
using vips::VImage;

constexpr int kStripRows = 32;

/// Naming the loader keeps libvips' many others away from the file, and a source keeps it from
/// reading options out of the file's name.
VImage load(const fs::path& path, PhotoFormat format, VipsFailOn fail_on) {
  const auto source = vips::VSource::new_from_file(path.c_str());
  vips::VOption* options =
      VImage::option()->set("access", VIPS_ACCESS_SEQUENTIAL)->set("fail_on", fail_on);
  switch (format) {
    case PhotoFormat::kJpeg:
      return VImage::jpegload_source(source, options);
    case PhotoFormat::kPng:
      return VImage::pngload_source(source, options);
    case PhotoFormat::kWebp:
      return VImage::webpload_source(source, options);
    default:
      return VImage::tiffload_source(source, options);
  }
}

/// Empty unless there is one for this colour space, such as "RGB ". Viewers ignore any other too.
std::vector<std::uint8_t> embedded_profile(const VImage& image, std::string_view space) {
  constexpr std::size_t kHeader = 128;
  constexpr std::size_t kSpaceOffset = 16;
  if (image.get_typeof(VIPS_META_ICC_NAME) == 0) return {};
  std::size_t size = 0;
  const auto* bytes = static_cast<const std::uint8_t*>(image.get_blob(VIPS_META_ICC_NAME, &size));
  if (size < kHeader || std::memcmp(bytes + kSpaceOffset, space.data(), 4) != 0) return {};
  return {bytes, bytes + size};
}

VImage cmyk_to_srgb(const VImage& image) {
  const bool wide = image.format() == VIPS_FORMAT_USHORT;
  if (!embedded_profile(image, "CMYK").empty()) {
    return image.icc_transform("srgb", VImage::option()
                                           ->set("embedded", true)
                                           ->set("black_point_compensation", true)
                                           ->set("depth", wide ? 16 : 8));
  }
  // With no profile, the inks are taken to be ideal, as in browsers.
  const VImage light = image.invert();
  const VImage colour = light.extract_band(0, VImage::option()->set("n", 3)) * light[3];
  const VImage rgb = colour.linear(1.0 / (wide ? 65535 : 255), 0.5).cast(image.format());
  return image.bands() > 4 ? rgb.bandjoin(image[4]) : rgb;
}

/// A file whose header has been read.
struct Opened {
  VImage image;  // Grey or RGB, in a SampleType, and not yet upright.
  int orientation = 1;
  std::vector<std::uint8_t> profile;
  PhotoShape shape;
  /// It may as well be padding, infrared or a saved selection.
  bool alpha_is_doubtful = false;
};

Opened prepare(VImage image) {
  require_image_size(image.width(), image.height(), "it");
  Opened opened;
  opened.orientation = vips_image_get_orientation(image.get_image());
  switch (image.interpretation()) {
    case VIPS_INTERPRETATION_CMYK:
      image = cmyk_to_srgb(image);
      break;
    case VIPS_INTERPRETATION_LAB:
    case VIPS_INTERPRETATION_LABQ:
    case VIPS_INTERPRETATION_LABS:
    case VIPS_INTERPRETATION_XYZ:
      image = image.colourspace(VIPS_INTERPRETATION_sRGB);
      break;
    default:
      opened.profile = embedded_profile(image, image.bands() < 3 ? "GRAY" : "RGB ");
  }
  require_channels(image.bands(), 4, "it");
  if (vips_band_format_iscomplex(image.format()) != 0) throw InputError("its samples are complex");

  opened.shape = {image.width(), image.height(), image.bands(), SampleType::kFloat};
  if (image.format() == VIPS_FORMAT_UCHAR) {
    opened.shape.type = SampleType::kUint8;
  } else if (image.format() == VIPS_FORMAT_USHORT) {
    opened.shape.type = SampleType::kUint16;
  } else if (image.format() != VIPS_FORMAT_FLOAT) {
    image = image.cast(VIPS_FORMAT_FLOAT);
  }
  if (opened.orientation >= 5) std::swap(opened.shape.width, opened.shape.height);
  opened.image = image;
  return opened;
}

/// More than 1 in an animation, which libvips takes for a still.
int png_frames(const fs::path& path) {
  constexpr int kSignature = 8;
  constexpr int kChecksum = 4;
  struct {
    std::uint32_t length;
    char type[4];
    std::uint32_t first_number;
  } chunk{};
  std::ifstream file(path, std::ios::binary);
  file.seekg(kSignature);
  while (file.read(reinterpret_cast<char*>(&chunk), sizeof chunk)) {
    const std::string_view type(chunk.type, sizeof chunk.type);
    if (type == "acTL") return static_cast<int>(GUINT32_FROM_BE(chunk.first_number));
    if (type == "IDAT") break;
    const std::int64_t length = GUINT32_FROM_BE(chunk.length);
    file.ignore(length + kChecksum - std::streamsize{sizeof chunk.first_number});
  }
  return 1;
}

/// Reading the first alone would drop the others unnoticed.
void require_one(int pictures, std::string_view called) {
  if (pictures <= 1) return;
  throw InputError(fmt::format("it has {} {}; save each as a file of its own", pictures, called));
}

enum class Reading { kHeader, kPixels, kPixelsDespiteWarnings };

Opened open_tiff(const fs::path& path, Reading reading) {
  const TiffFile tiff(path);
  require_one(tiff.pictures(), "pages");
  if (tiff.is_plain_ycbcr()) return prepare(tiff.ycbcr_as_rgb(reading != Reading::kHeader));
  VImage image = load(path, PhotoFormat::kTiff, VIPS_FAIL_ON_ERROR);
  if (tiff.is_premultiplied() && image.format() == VIPS_FORMAT_FLOAT) {
    // libvips has divided by the alpha, but as if it did not run from 0 to 1.
    image = image.premultiply().unpremultiply(VImage::option()->set("max_alpha", 1.0));
  }
  Opened opened = prepare(image);
  opened.alpha_is_doubtful = opened.shape.channels % 2 == 0 && tiff.last_channel_has_no_meaning();
  return opened;
}

Opened open(const fs::path& path, PhotoFormat format, Reading reading) {
  start_libvips();
  if (format == PhotoFormat::kTiff) return open_tiff(path, reading);
  if (format == PhotoFormat::kJpeg) {
    const bool strict = reading == Reading::kPixels;
    Opened opened = prepare(load(path, format, strict ? VIPS_FAIL_ON_WARNING : VIPS_FAIL_ON_NONE));
    if (!jpeg_could_hold(path, std::int64_t{opened.shape.width} * opened.shape.height)) {
      refuse_damaged(format);
    }
    return opened;
  }
  const VImage image = load(path, format, VIPS_FAIL_ON_ERROR);
  require_one(
      format == PhotoFormat::kPng ? png_frames(path) : vips_image_get_n_pages(image.get_image()),
      "frames");
  return prepare(image);
}

/// Copies the stored rows from `top` on to where an EXIF orientation shows them. Turning each strip
/// while it is in the cache spares a second copy of the whole image.
template <int kChannels, class T>
void place(ImageView<const T> strip, int top, int orientation, ImageView<T> upright) {
  const bool from_right = orientation % 4 == 2 || orientation == 3 || orientation == 7;
  const bool from_bottom = orientation % 4 == 0 || orientation == 3 || orientation == 7;
  const std::ptrdiff_t across = from_right ? -kChannels : kChannels;
  const std::ptrdiff_t down = from_bottom ? -upright.stride : upright.stride;
  T* const corner =
      &upright(from_right ? upright.width - 1 : 0, from_bottom ? upright.height - 1 : 0);
  constexpr std::size_t kPixel = kChannels * sizeof(T);

  if (orientation >= 5) {
    for (int x = 0; x < strip.width; ++x) {
      T* const row = corner + x * down + top * across;
      for (int y = 0; y < strip.height; ++y) {
        std::memcpy(row + y * across, strip.row(y) + x * kChannels, kPixel);
      }
    }
    return;
  }
  for (int y = 0; y < strip.height; ++y) {
    T* const row = corner + (top + y) * down;
    const T* const from = strip.row(y);
    if (!from_right) {
      std::memcpy(row, from, strip.width * kPixel);
      continue;
    }
    for (int x = 0; x < strip.width; ++x) {
      std::memcpy(row + x * across, from + x * kChannels, kPixel);
    }
  }
}

/// Pulls the pixels through on the calling thread.
template <class T>
void render(const Opened& opened, ImageView<T> upright) {
  constexpr decltype(&place<1, T>) kPlace[] = {place<1, T>, place<2, T>, place<3, T>, place<4, T>};
  const VImage& image = opened.image;
  const std::unique_ptr<VipsRegion, decltype(&g_object_unref)> region(
      vips_region_new(image.get_image()), g_object_unref);
  if (!region) throw vips::VError();
  for (int top = 0; top < image.height(); top += kStripRows) {
    const VipsRect part{0, top, image.width(), std::min(kStripRows, image.height() - top)};
    if (vips_region_prepare(region.get(), &part) != 0) throw vips::VError();
    const ImageView<const T> strip{
        reinterpret_cast<const T*>(VIPS_REGION_ADDR(region.get(), 0, top)), part.width, part.height,
        upright.channels, static_cast<std::ptrdiff_t>(VIPS_REGION_LSKIP(region.get()) / sizeof(T))};
    kPlace[upright.channels - 1](strip, top, opened.orientation, upright);
  }
}

/// Where the last channel is full throughout, its meaning makes no difference.
template <class T>
void require_opaque(const Image<T>& image) {
  constexpr T kFull = std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1;
  const std::span<const T> samples = image.samples();
  for (std::size_t i = image.channels() - 1; i < samples.size(); i += image.channels()) {
    if (samples[i] == kFull) continue;
    throw InputError(
        "its last channel is not marked as alpha, and may be something else; mark it or remove it");
  }
}

StoredImage decode_all(Opened opened) {
  StoredImage stored{allocate(opened.shape), std::move(opened.profile)};
  std::visit(
      [&](auto& samples) {
        render(opened, samples.view());
        if (opened.alpha_is_doubtful) require_opaque(samples);
      },
      stored.samples);
  return stored;
}

}  // namespace

PhotoShape decode_shape(const fs::path& path, PhotoFormat format) try {
  return open(path, format, Reading::kHeader).shape;
} catch (const vips::VError&) {
  refuse_damaged(format);
}

StoredImage decode(const fs::path& path, PhotoFormat format) try {
  try {
    return decode_all(open(path, format, Reading::kPixels));
  } catch (const vips::VError&) {
    if (format != PhotoFormat::kJpeg) throw;
  }
  // The limit on the size comes before any decoding.
  Opened opened = open(path, format, Reading::kPixelsDespiteWarnings);
  if (!jpeg_has_all_pixels(path)) refuse_damaged(format);
  return decode_all(std::move(opened));
} catch (const vips::VError&) {
  refuse_damaged(format);
}

}  // namespace smalti::photo
