#include "io/photo/jpeg_check.h"

#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <memory>

// Each of libjpeg's headers needs the ones above it.
#include <jpeglib.h>
// For the codes of the warnings.
#include <jerror.h>

namespace smalti::photo {
namespace {

struct Decoder {
  jpeg_decompress_struct jpeg{};
  jpeg_error_mgr errors{};
  std::jmp_buf stop{};
  bool file_ended = false;
};

Decoder& decoder_of(j_common_ptr jpeg) { return *static_cast<Decoder*>(jpeg->client_data); }

[[noreturn]] void on_error(j_common_ptr jpeg) { std::longjmp(decoder_of(jpeg).stop, 1); }

void on_message(j_common_ptr jpeg, int /*level*/) {
  switch (jpeg->err->msg_code) {
    case JWRN_JPEG_EOF:
      decoder_of(jpeg).file_ended = true;
      break;
    case JWRN_ARITH_BAD_CODE:
    case JWRN_BOGUS_PROGRESSION:
    case JWRN_HIT_MARKER:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_MUST_RESYNC:
      on_error(jpeg);
    default:
      break;
  }
}

/// Of a file with no end marker. A Huffman-coded scan that runs out of bits says so itself.
bool has_all_scans(jpeg_decompress_struct& jpeg) {
  if (jpeg.arith_code != 0) return false;
  if (jpeg.progressive_mode == 0) return jpeg_has_multiple_scans(&jpeg) == 0;
  return std::all_of(jpeg.coef_bits, jpeg.coef_bits + jpeg.num_components, [](const auto& missing) {
    return std::ranges::count(missing, 0) == DCTSIZE2;
  });
}

bool decodes_whole(Decoder& decoder) {
  jpeg_decompress_struct& jpeg = decoder.jpeg;
  jpeg.scale_denom = DCTSIZE;  // Every bit is still read.
  jpeg_start_decompress(&jpeg);
  JSAMPARRAY row = jpeg.mem->alloc_sarray(reinterpret_cast<j_common_ptr>(&jpeg), JPOOL_IMAGE,
                                          jpeg.output_width * jpeg.output_components, 1);
  while (jpeg.output_scanline < jpeg.output_height) jpeg_read_scanlines(&jpeg, row, 1);
  return !decoder.file_ended || has_all_scans(jpeg);
}

using Test = bool (*)(Decoder& decoder);

/// libjpeg jumps out of this and of the test, so nothing in them may have a destructor.
bool passes_after_header(Decoder& decoder, std::FILE* file, Test test) {
  if (setjmp(decoder.stop) != 0) return false;
  jpeg_create_decompress(&decoder.jpeg);
  jpeg_stdio_src(&decoder.jpeg, file);
  jpeg_read_header(&decoder.jpeg, TRUE);
  return test(decoder);
}

bool passes(const std::filesystem::path& path, Test test) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  Decoder decoder;
  decoder.jpeg.err = jpeg_std_error(&decoder.errors);
  decoder.jpeg.client_data = &decoder;
  decoder.errors.error_exit = on_error;
  decoder.errors.emit_message = on_message;
  const bool passed = file && passes_after_header(decoder, file.get(), test);
  jpeg_destroy_decompress(&decoder.jpeg);
  return passed;
}

}  // namespace

bool jpeg_has_all_pixels(const std::filesystem::path& path) { return passes(path, decodes_whole); }

bool jpeg_could_hold(const std::filesystem::path& path, std::int64_t pixels) {
  // A Huffman code takes a bit or more for each block, and the finest component has a block for
  // every 256 pixels or fewer. Arithmetic coding has no such floor.
  constexpr std::uint64_t kMostPixelsInByte = 2048;
  std::error_code error;
  return pixels / kMostPixelsInByte <= std::filesystem::file_size(path, error) ||
         passes(path, [](Decoder& decoder) { return decoder.jpeg.arith_code != 0; });
}

}  // namespace smalti::photo
