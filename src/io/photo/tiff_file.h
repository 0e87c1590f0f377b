// What libvips does not tell of a TIFF, or reads wrongly.
#pragma once

#include <tiffio.h>

#include <cstdint>
#include <filesystem>

#include "io/photo/libvips.h"
#include "io/tiff_handle.h"

namespace smalti::photo {

class TiffFile {
 public:
  /// Throws InputError, with the cause, for a kind of TIFF that is not read.
  explicit TiffFile(const std::filesystem::path& path);

  /// The pages, without masks, thumbnails and the further levels of a pyramid.
  int pictures() const { return pictures_; }
  bool is_premultiplied() const { return last_extra_sample() == EXTRASAMPLE_ASSOCALPHA; }
  bool last_channel_has_no_meaning() const {
    return last_extra_sample() == EXTRASAMPLE_UNSPECIFIED;
  }

  /// YCbCr that no JPEG decoder turns into RGB.
  bool is_plain_ycbcr() const;
  /// Such a file in 8-bit RGB, with its orientation and profile. All black unless `with_pixels`.
  vips::VImage ycbcr_as_rgb(bool with_pixels) const;

 private:
  /// The tag's default if it is absent, or else 0.
  template <class T = std::uint16_t>
  T field(std::uint32_t tag) const;
  /// -1 if there is none.
  int last_extra_sample() const;
  void count_pictures();
  void require_known_kind() const;

  TiffHandle tiff_;
  int pictures_ = 1;
};

}  // namespace smalti::photo
