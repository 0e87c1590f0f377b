// Compiled once for each build of GDCM's JPEG library, which is plain C with no assertions.
// libjpeg-turbo 2 decodes neither lossless nor 12-bit JPEG.
#include <algorithm>
#include <string>
#include <vector>

#include "io/dicom/codecs.h"
#include "io/jpeg_errors.h"
#include "smalti/error.h"

namespace smalti::dicom {
namespace {

class Decoder {
 public:
  explicit Decoder(Bytes bytes) {
    jpeg_.err = &errors_;
    source_ = {bytes.data(), bytes.size(), ignore, run_out, skip, jpeg_resync_to_restart, ignore};
  }
  ~Decoder() { jpeg_destroy_decompress(&jpeg_); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  void decode(FrameView to) {
    row_.resize(to.width);
    if (setjmp(errors_.escape) != 0) {
      throw InputError(std::string("bad JPEG data: ") + errors_.message.data());
    }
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
  static void ignore(j_decompress_ptr) {}

  static boolean run_out(j_decompress_ptr jpeg) {
    jpeg->err->msg_code = JERR_INPUT_EOF;
    jpeg::Errors<Decoder>::fail(reinterpret_cast<j_common_ptr>(jpeg));
  }

  static void skip(j_decompress_ptr jpeg, long count) {
    const std::size_t step = std::min<std::size_t>(std::max(count, 0L), jpeg->src->bytes_in_buffer);
    jpeg->src->next_input_byte += step;
    jpeg->src->bytes_in_buffer -= step;
  }

  jpeg_decompress_struct jpeg_{};
  jpeg::Errors<Decoder> errors_;
  jpeg_source_mgr source_{};
  std::vector<JSAMPLE> row_;
};

}  // namespace

template <>
void decode_jpeg_of<BITS_IN_JSAMPLE>(Bytes bytes, FrameView to) {
  Decoder(bytes).decode(to);
}

}  // namespace smalti::dicom
