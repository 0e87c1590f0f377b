// FFmpeg's pixel formats, in the terms of SampleFormat.
#pragma once

#include <cstddef>
#include <optional>
#include <type_traits>

#include "io/video/ffmpeg.h"
#include "io/video/video_format.h"

namespace smalti::video {

inline const AVPixFmtDescriptor& descriptor(int pixel_format) {
  return *ff().av_pix_fmt_desc_get(static_cast<AVPixelFormat>(pixel_format));
}

/// Nothing for a format whose samples mean nothing as they are stored, such as a palette's indices,
/// a Bayer mosaic or RGB 5:6:5.
std::optional<SampleFormat> stored_samples(const AVPixFmtDescriptor& format);

/// Whether each sample is a whole std::uint8_t, or the low bits of a native std::uint16_t.
bool has_plain_samples(const AVPixFmtDescriptor& format);

/// The number of chroma samples over so many pixels.
inline int subsampled(int pixels, int shift) { return (pixels + (1 << shift) - 1) >> shift; }

inline bool has_whole_chroma(const VideoFormat& format) {
  return format.width % (1 << format.samples.chroma_shift_x) == 0 &&
         format.height % (1 << format.samples.chroma_shift_y) == 0;
}

/// Calls `body` with the distance between two samples, as a constant if it is a usual one: the
/// compiler then unrolls or vectorises the loop that copies them.
template <class Body>
void with_step(std::ptrdiff_t step, const Body& body) {
  if (step == 1) return body(std::integral_constant<int, 1>());
  if (step == 3) return body(std::integral_constant<int, 3>());
  body(step);
}

}  // namespace smalti::video
