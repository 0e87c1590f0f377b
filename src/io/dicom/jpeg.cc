// Compiled once for each build of GDCM's JPEG library, which is plain C with no assertions.
// libjpeg-turbo 2 decodes neither lossless nor 12-bit JPEG.
#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <string>
#include <vector>
// After <cstdio>, which they need.
extern "C" {
#include <jerror.h>
#include <jpeglib.h>
}

#include "io/dicom/codecs.h"
#include "smalti/error.h"

namespace smalti::dicom {
namespace {

class Decoder {
 public:
  explicit Decoder(Bytes bytes) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = fail;
    errors_.emit_message = warn;
    source_ = {bytes.data(), bytes.size(), ignore, run_out, skip, jpeg_resync_to_restart, ignore};
  }
  ~Decoder() { jpeg_destroy_decompress(&jpeg_); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  void decode(FrameView to) {
    row_.resize(to.width);
    if (setjmp(escape_) != 0) throw InputError(std::string("bad JPEG data: ") + message_.data());
    jpeg_create_decompress(&jpeg_);
    jpeg_.src = &source_;
    jpeg_read_header(&jpeg_, TRUE);
    require_shape(to, jpeg_.image_width, jpeg_.image_height, jpeg_.num_components);
    jpeg_start_decompress(&jpeg_);
    for (int y = 0; y < to.height; ++y) {
      JSAMPROW row = row_.data();
      jpeg_read_scanlines(&jpeg_, &row, 1);
      std::copy_n(row, to.width, &to.samples[static_cast<std::size_t>(y) * to.width]);
    }
    // Bytes left over are how most damage in the middle of a frame shows.
    jpeg_finish_decompress(&jpeg_);
  }

 private:
  [[noreturn]] static void fail(j_common_ptr jpeg) {
    auto* const self = static_cast<Decoder*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, self->message_.data());
    std::longjmp(self->escape_, 1);
  }

  /// The library only warns where it makes up the pixels that damage has cost.
  static void warn(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL) fail(jpeg);
  }

  static void ignore(j_decompress_ptr) {}

  static boolean run_out(j_decompress_ptr jpeg) {
    jpeg->err->msg_code = JERR_INPUT_EOF;
    fail(reinterpret_cast<j_common_ptr>(jpeg));
  }

  static void skip(j_decompress_ptr jpeg, long count) {
    const std::size_t step = std::min<std::size_t>(std::max(count, 0L), jpeg->src->bytes_in_buffer);
    jpeg->src->next_input_byte += step;
    jpeg->src->bytes_in_buffer -= step;
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_source_mgr source_{};
  std::jmp_buf escape_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
  std::vector<JSAMPLE> row_;
};

}  // namespace

template <>
void decode_jpeg_of<BITS_IN_JSAMPLE>(Bytes bytes, FrameView to) {
  Decoder(bytes).decode(to);
}

}  // namespace smalti::dicom
