// The two ways in which VideoWriter gets frames into a file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "io/video/video_format.h"
#include "smalti/context.h"

namespace smalti::video {

/// Where one channel's samples go. The distances are in bytes.
struct Channel {
  std::uint8_t* origin = nullptr;
  std::ptrdiff_t across = 0;
  std::ptrdiff_t down = 0;
};

class FrameSink {
 public:
  virtual ~FrameSink() = default;
  /// Room for the next frame, in the order of SampleFormat.
  virtual std::array<Channel, 4> next_frame() = 0;
  virtual void write(FrameTime time) = 0;
  virtual void close() = 0;
};

/// Y4M's name for the samples; empty if it has none.
std::string y4m_colour_space(const VideoFormat& format);

/// Planes one after the other, with or without Y4M's headers. FFmpeg 5's own Y4M writer cuts the
/// chroma rows short at odd widths above 8 bits.
std::unique_ptr<FrameSink> open_planar_sink(const std::filesystem::path& path,
                                            const VideoFormat& format, bool y4m);

/// Whether FFmpeg has this encoder, and it takes the samples as they are.
bool can_encode(const char* encoder, const SampleFormat& samples);

/// Requires can_encode().
std::unique_ptr<FrameSink> open_encoder_sink(const std::filesystem::path& path,
                                             const VideoFormat& format, const char* muxer,
                                             const char* encoder, const Context& context);

}  // namespace smalti::video
