// Uncompressed TIFF, a strip at a time. libvips would first make the whole file in memory.
#include <algorithm>
#include <cerrno>
#include <type_traits>

#include "io/file_writer.h"
#include "io/photo/formats.h"
#include "io/tiff_handle.h"

namespace smalti::photo {

template <class T>
void write_tiff(const std::filesystem::path& path, ImageView<const T> image,
                std::span<const std::uint8_t> profile) {
  constexpr std::size_t kLargestPlainTiff = 4'000'000'000;
  constexpr std::size_t kStripBytes = 1 << 18;
  constexpr double kPixelsPerInch = 72;
  const std::size_t row_bytes = sizeof(T) * image.width * image.channels;

  const TiffHandle tiff =
      open_tiff_handle(path, row_bytes * image.height > kLargestPlainTiff ? "w8" : "w");
  // With valid tags, all that can fail is a call to the system.
  const auto check = [&](bool succeeded) {
    if (!succeeded) fail_to_write(path, errno);
  };
  check(tiff != nullptr);
  const auto set = [&](std::uint32_t tag, auto... values) {
    check(TIFFSetField(tiff.get(), tag, values...) == 1);
  };
  set(TIFFTAG_IMAGEWIDTH, image.width);
  set(TIFFTAG_IMAGELENGTH, image.height);
  set(TIFFTAG_SAMPLESPERPIXEL, image.channels);
  set(TIFFTAG_BITSPERSAMPLE, int{8 * sizeof(T)});
  set(TIFFTAG_SAMPLEFORMAT, std::is_integral_v<T> ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP);
  set(TIFFTAG_PHOTOMETRIC, image.channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_ROWSPERSTRIP, std::max(1, static_cast<int>(kStripBytes / row_bytes)));
  set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  set(TIFFTAG_XRESOLUTION, kPixelsPerInch);
  set(TIFFTAG_YRESOLUTION, kPixelsPerInch);
  const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (image.channels % 2 == 0) set(TIFFTAG_EXTRASAMPLES, 1, &alpha);
  if (!profile.empty()) {
    set(TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(profile.size()), profile.data());
  }
  for (int y = 0; y < image.height; ++y) {
    // libtiff changes a row only to swap its bytes or to compress it.
    check(TIFFWriteScanline(tiff.get(), const_cast<T*>(image.row(y)), y, 0) == 1);
  }
  check(TIFFFlush(tiff.get()) == 1);
}

template void write_tiff(const std::filesystem::path&, ImageView<const std::uint8_t>,
                         std::span<const std::uint8_t>);
template void write_tiff(const std::filesystem::path&, ImageView<const std::uint16_t>,
                         std::span<const std::uint8_t>);
template void write_tiff(const std::filesystem::path&, ImageView<const float>,
                         std::span<const std::uint8_t>);

}  // namespace smalti::photo
