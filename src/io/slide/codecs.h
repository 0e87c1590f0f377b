// Decoding one tile. The functions throw InputError, with the cause alone.
#pragma once

#include <cstdint>
#include <span>

#include "io/slide/slide.h"

namespace smalti::slide {

struct CodedTile {
  std::span<const std::uint8_t> bytes;
  /// A JPEG stream of the tables that `bytes` leaves out, if any.
  std::span<const std::uint8_t> tables;
  /// What the container says of the colours. Where the stream itself shows, that counts instead.
  bool ycbcr = false;
  int reduction = 1;
};

struct DecodedSize {
  int width = 0;
  int height = 0;
};

/// These fill `to` from its corner. It has three channels, or one for a plane that is coded alone.
/// A stream that is larger than `to` is an error.
DecodedSize decode_jpeg(const CodedTile& tile, RgbView to);
DecodedSize decode_jpeg2000(const CodedTile& tile, RgbView to);

constexpr int kMostJpegReduction = 8;
/// What the stream's wavelet levels allow, up to kMostJpegReduction.
int most_jpeg2000_reduction(std::span<const std::uint8_t> bytes);

/// JPEG's full-range YCbCr to RGB, in place.
void ycbcr_to_rgb(RgbView pixels);

}  // namespace smalti::slide
