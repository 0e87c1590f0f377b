// Decoding one grey frame. The functions throw InputError, with the cause alone, unless the stream
// is whole and has exactly the frame's size.
#pragma once

#include <cstdint>
#include <span>

namespace smalti::dicom {

using Bytes = std::span<const std::uint8_t>;

struct FrameView {
  std::span<std::uint16_t> samples;
  int width = 0;
  int height = 0;
};

void decode_rle(Bytes bytes, FrameView to);
/// Lossless or lossy.
void decode_jpeg(Bytes bytes, FrameView to);
void decode_jpeg_ls(Bytes bytes, FrameView to);
void decode_jpeg2000(Bytes bytes, FrameView to);

/// Through the build of GDCM's JPEG library that has samples of 8, 12 or 16 bits.
template <int kBits>
void decode_jpeg_of(Bytes bytes, FrameView to);

/// Refuses a stream whose own header disagrees with the frame.
void require_shape(FrameView frame, std::int64_t width, std::int64_t height, int components);

}  // namespace smalti::dicom
