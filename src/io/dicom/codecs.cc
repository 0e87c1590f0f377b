#include "io/dicom/codecs.h"

#include <charls/charls.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "io/dicom/fragments.h"
#include "io/jpeg2000_decoder.h"
#include "smalti/error.h"

namespace smalti::dicom {
namespace {

[[noreturn]] void refuse(std::string_view codec) {
  throw InputError(fmt::format("its {} data are cut short or damaged", codec));
}

/// PackBits: one byte of each sample.
void unpack_segment(Bytes bytes, std::span<std::uint8_t> samples) {
  while (!samples.empty()) {
    if (bytes.size() < 2) refuse("RLE");
    const int code = bytes[0];
    const std::size_t run = code < 128 ? code + 1 : code > 128 ? 257 - code : 0;
    const std::size_t stored = code < 128 ? run : code > 128 ? 1 : 0;
    // Some writers pad a segment to an even length before they code it.
    if (stored >= bytes.size() || run > samples.size() + 1) refuse("RLE");
    const std::size_t count = std::min(run, samples.size());
    if (code < 128) {
      std::memcpy(samples.data(), &bytes[1], count);
    } else {
      std::memset(samples.data(), bytes[1], count);
    }
    samples = samples.subspan(count);
    bytes = bytes.subspan(1 + stored);
  }
  constexpr std::size_t kMostPadding = 3;
  if (bytes.size() > kMostPadding) refuse("RLE");
}

/// From the frame header, which the markers before it lead to.
int jpeg_precision(Bytes bytes) {
  for (std::size_t at = 2; at + 4 < bytes.size() && bytes[at] == 0xff;) {
    const int marker = bytes[at + 1];
    if (marker >= 0xc0 && marker <= 0xc3) return bytes[at + 4];
    at += marker == 0xff ? 1 : 2 + (bytes[at + 2] << 8 | bytes[at + 3]);
  }
  refuse("JPEG");
}

}  // namespace

void require_shape(FrameView frame, std::int64_t width, std::int64_t height, int components) {
  if (width == frame.width && height == frame.height && components == 1) return;
  throw InputError(fmt::format("its compressed frame is {} x {} x {}, but its header says {} x {}",
                               width, height, components, frame.width, frame.height));
}

void decode_rle(Bytes bytes, FrameView to) {
  constexpr std::size_t kHeader = 64;
  if (bytes.size() < kHeader) refuse("RLE");
  const std::size_t segments = little_endian_32(bytes.data());
  if (segments < 1 || segments > sizeof(std::uint16_t)) refuse("RLE");
  const std::size_t count = to.samples.size();
  const auto planes = std::make_unique_for_overwrite<std::uint8_t[]>(segments * count);
  for (std::size_t i = 1; i <= segments; ++i) {
    const std::size_t start = little_endian_32(&bytes[4 * i]);
    const std::size_t end = i < segments ? little_endian_32(&bytes[4 * i + 4]) : bytes.size();
    if (start < kHeader || start > end || end > bytes.size()) refuse("RLE");
    unpack_segment(bytes.subspan(start, end - start), {&planes[(i - 1) * count], count});
  }
  const std::uint8_t* const first = planes.get();
  if (segments == 1) {
    std::copy_n(first, count, to.samples.begin());
  } else {
    std::transform(first, first + count, first + count, to.samples.begin(),
                   [](std::uint8_t high, std::uint8_t low) { return high << 8 | low; });
  }
}

void decode_jpeg(Bytes bytes, FrameView to) {
  const int precision = jpeg_precision(bytes);
  if (precision < 2 || precision > 16) refuse("JPEG");
  if (precision <= 8) return decode_jpeg_of<8>(bytes, to);
  if (precision <= 12) return decode_jpeg_of<12>(bytes, to);
  decode_jpeg_of<16>(bytes, to);
}

void decode_jpeg_ls(Bytes bytes, FrameView to) {
  try {
    charls::jpegls_decoder decoder;
    decoder.source(bytes.data(), bytes.size()).read_header();
    const charls::frame_info& frame = decoder.frame_info();
    require_shape(to, frame.width, frame.height, frame.component_count);
    if (frame.bits_per_sample > 8)
      return decoder.decode(to.samples.data(), to.samples.size_bytes());
    std::vector<std::uint8_t> narrow(to.samples.size());
    decoder.decode(narrow.data(), narrow.size());
    std::ranges::copy(narrow, to.samples.begin());
  } catch (const charls::jpegls_error&) {
    refuse("JPEG-LS");
  }
}

void decode_jpeg2000(Bytes bytes, FrameView to) {
  Jpeg2000Decoder decoder(bytes, 1);
  const auto check = [&](const opj_image_t& image) {
    require_shape(to, image.comps[0].w, image.comps[0].h, static_cast<int>(image.numcomps));
  };
  check(decoder.image());
  decoder.decode();
  check(decoder.image());
  const OPJ_INT32* const samples = decoder.image().comps[0].data;
  if (samples == nullptr) refuse("JPEG 2000");
  std::copy_n(samples, to.samples.size(), to.samples.begin());
}

}  // namespace smalti::dicom
