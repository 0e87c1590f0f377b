// JPEG 2000 in memory, through OpenJPEG.
#pragma once

#include <openjpeg.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>

#include "smalti/error.h"

namespace smalti {

/// A stream whose header has been read. Its functions throw InputError, with the cause alone.
class Jpeg2000Decoder {
 public:
  Jpeg2000Decoder(std::span<const std::uint8_t> bytes, int reduction)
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
    if (!has_end_marker(bytes_)) throw InputError("its JPEG 2000 has lost its end");
    check(opj_decode(codec_.get(), stream_.get(), image_.get()));
    check(opj_end_decompress(codec_.get(), stream_.get()));
  }

 private:
  template <class T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  /// OpenJPEG takes zeros in place of the rest of a stream for packets with nothing in them.
  static bool has_end_marker(std::span<const std::uint8_t> bytes) {
    constexpr std::array<std::uint8_t, 2> kEnd = {0xff, 0xd9};
    constexpr std::size_t kMostPadding = 16;
    while (!bytes.empty() && bytes.back() == 0) bytes = bytes.first(bytes.size() - 1);
    // In a JP2 file, other boxes may follow the stream.
    if (bytes.size() > kMostPadding + kEnd.size() && bytes[0] == 0xff) {
      bytes = bytes.last(kMostPadding + kEnd.size());
    }
    return std::search(bytes.begin(), bytes.end(), kEnd.begin(), kEnd.end()) != bytes.end();
  }

  static Jpeg2000Decoder& self(void* data) { return *static_cast<Jpeg2000Decoder*>(data); }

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

}  // namespace smalti
