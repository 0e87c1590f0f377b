// JPEG 2000 tiles, through OpenJPEG.
#include <openjpeg.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <string>

#include "io/slide/codecs.h"
#include "smalti/error.h"

namespace smalti::slide {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// A stream whose header has been read.
class Decoder {
 public:
  Decoder(std::span<const std::uint8_t> bytes, int reduction)
      : bytes_(bytes),
        codec_(opj_create_decompress(bytes.empty() || bytes[0] == 0xff ? OPJ_CODEC_J2K
                                                                       : OPJ_CODEC_JP2),
               opj_destroy_codec),
        stream_(opj_stream_create(bytes.size() + 1, OPJ_TRUE), opj_stream_destroy) {
    if (!codec_ || !stream_) throw std::bad_alloc();
    opj_set_error_handler(codec_.get(), keep_message, this);
    opj_stream_set_user_data(stream_.get(), this, nullptr);
    opj_stream_set_user_data_length(stream_.get(), bytes.size());
    opj_stream_set_read_function(stream_.get(), read);
    opj_stream_set_skip_function(stream_.get(), skip);
    opj_stream_set_seek_function(stream_.get(), seek);

    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    parameters.cp_reduce = std::countr_zero(static_cast<unsigned>(reduction));
    check(opj_setup_decoder(codec_.get(), &parameters));
    opj_image_t* image = nullptr;
    const OPJ_BOOL read_header = opj_read_header(stream_.get(), codec_.get(), &image);
    image_.reset(image);
    check(read_header);

    opj_codestream_info_v2_t* info = opj_get_cstr_info(codec_.get());
    if (info == nullptr) throw std::bad_alloc();
    transforms_colours_ = info->m_default_tile_info.mct != 0;
    resolutions_ = static_cast<int>(info->m_default_tile_info.tccp_info[0].numresolutions);
    opj_destroy_cstr_info(&info);
  }

  const opj_image_t& image() const { return *image_; }
  int resolutions() const { return resolutions_; }
  /// Whether the decoder itself turns the components back into RGB.
  bool transforms_colours() const { return transforms_colours_; }

  void decode() {
    check(opj_decode(codec_.get(), stream_.get(), image_.get()));
    check(opj_end_decompress(codec_.get(), stream_.get()));
  }

 private:
  static Decoder& self(void* data) { return *static_cast<Decoder*>(data); }

  static void keep_message(const char* message, void* data) {
    if (self(data).message_.empty())
      self(data).message_.assign(message, std::strcspn(message, "\n"));
  }

  static OPJ_SIZE_T read(void* to, OPJ_SIZE_T most, void* data) {
    const auto rest = self(data).bytes_.subspan(self(data).position_);
    if (rest.empty()) return static_cast<OPJ_SIZE_T>(-1);
    const std::size_t count = std::min(most, rest.size());
    std::memcpy(to, rest.data(), count);
    self(data).position_ += count;
    return count;
  }

  static OPJ_BOOL seek(OPJ_OFF_T position, void* data) {
    if (position < 0 || static_cast<std::size_t>(position) > self(data).bytes_.size())
      return OPJ_FALSE;
    self(data).position_ = position;
    return OPJ_TRUE;
  }

  static OPJ_OFF_T skip(OPJ_OFF_T count, void* data) {
    return seek(static_cast<OPJ_OFF_T>(self(data).position_) + count, data) != 0 ? count : -1;
  }

  void check(OPJ_BOOL done) const {
    if (done == 0)
      throw InputError("bad JPEG 2000 data" + (message_.empty() ? "" : ": " + message_));
  }

  std::span<const std::uint8_t> bytes_;
  std::size_t position_ = 0;
  std::string message_;
  Owned<opj_codec_t> codec_;
  Owned<opj_stream_t> stream_;
  Owned<opj_image_t> image_{nullptr, opj_image_destroy};
  bool transforms_colours_ = false;
  int resolutions_ = 1;
};

/// Repeats the samples of a component that has fewer than the first.
void copy_component(const opj_image_comp_t& component, const opj_image_comp_t& first, RgbView to,
                    int channel) {
  if (component.data == nullptr || component.w == 0 || component.h == 0 || component.prec < 8) {
    throw InputError("its JPEG 2000 has an empty component, or one of under 8 bits");
  }
  const std::int64_t offset = component.sgnd != 0 ? std::int64_t{1} << (component.prec - 1) : 0;
  const int shift = std::bit_width(std::max(component.dx / first.dx, 1U)) - 1;
  for (unsigned y = 0; y < first.h; ++y) {
    const std::size_t row = std::min(y * first.dy / component.dy, component.h - 1);
    const OPJ_INT32* const from = component.data + row * component.w;
    std::uint8_t* const out = to.row(static_cast<int>(y)) + channel;
    for (unsigned x = 0; x < first.w; ++x) {
      const std::int64_t sample = from[std::min(x >> shift, component.w - 1)] + offset;
      out[x * to.channels] = static_cast<std::uint8_t>(sample >> (component.prec - 8));
    }
  }
}

/// OpenJPEG takes zeros in place of the rest of a stream for packets with nothing in them.
bool has_end_marker(std::span<const std::uint8_t> bytes) {
  constexpr std::array<std::uint8_t, 2> kEnd = {0xff, 0xd9};
  constexpr std::size_t kMostPadding = 16;
  while (!bytes.empty() && bytes.back() == 0) bytes = bytes.first(bytes.size() - 1);
  // In a JP2 file, other boxes may follow the stream.
  if (bytes.size() > kMostPadding + kEnd.size() && bytes[0] == 0xff) {
    bytes = bytes.last(kMostPadding + kEnd.size());
  }
  return std::search(bytes.begin(), bytes.end(), kEnd.begin(), kEnd.end()) != bytes.end();
}

}  // namespace

DecodedSize decode_jpeg2000(const CodedTile& tile, RgbView to) {
  Decoder decoder(tile.bytes, tile.reduction);
  const opj_image_t& image = decoder.image();
  if (image.x1 - image.x0 > static_cast<unsigned>(to.width * tile.reduction) ||
      image.y1 - image.y0 > static_cast<unsigned>(to.height * tile.reduction)) {
    throw InputError("its JPEG 2000 is larger than a tile");
  }
  if (!has_end_marker(tile.bytes)) throw InputError("its JPEG 2000 has lost its end");
  decoder.decode();

  const opj_image_comp_t& first = image.comps[0];
  const bool colour = image.numcomps >= 3 && to.channels == 3;
  const RgbView filled = to.crop({0, 0, static_cast<int>(first.w), static_cast<int>(first.h)});
  if (filled.width > to.width || filled.height > to.height) {
    throw InputError("its JPEG 2000 is larger than a tile");
  }
  for (int c = 0; c < to.channels; ++c) copy_component(image.comps[colour ? c : 0], first, to, c);
  if (colour && !decoder.transforms_colours() &&
      (tile.ycbcr || image.color_space == OPJ_CLRSPC_SYCC || image.comps[1].dx != first.dx)) {
    ycbcr_to_rgb(filled);
  }
  return {filled.width, filled.height};
}

int most_jpeg2000_reduction(std::span<const std::uint8_t> bytes) {
  return std::min(1 << std::clamp(Decoder(bytes, 1).resolutions() - 1, 0, 8), kMostJpegReduction);
}

void ycbcr_to_rgb(RgbView pixels) {
  const auto to_byte = [](int scaled) {
    return static_cast<std::uint8_t>(std::clamp((scaled + (1 << 15)) >> 16, 0, 255));
  };
  for (int y = 0; y < pixels.height; ++y) {
    std::uint8_t* pixel = pixels.row(y);
    for (int x = 0; x < pixels.width; ++x, pixel += 3) {
      // ITU-T T.871's coefficients, times 65536.
      const int luma = pixel[0] << 16;
      const int blue = pixel[1] - 128;
      const int red = pixel[2] - 128;
      pixel[0] = to_byte(luma + 91881 * red);
      pixel[1] = to_byte(luma - 22554 * blue - 46802 * red);
      pixel[2] = to_byte(luma + 116130 * blue);
    }
  }
}

}  // namespace smalti::slide
