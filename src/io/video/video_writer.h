// Writing a video without loss. The extension picks the format:
//
//   .mkv             H.264 at QP 0 for the YUV and RGB that it holds as they are, and else FFV1
//   .nut .avi        FFV1             anything
//   .mp4 .mov        H.264 at QP 0    grey and YUV of 8 or 10 bits, 8-bit RGB; RGBA in .mov only
//   .y4m and "-"     Y4M              grey and YUV
//   .yuv             bare 4:2:0       grey and YUV 4:2:0
//
// AVI, Y4M and bare frames have a constant rate: they keep every frame, but not its time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "io/video/video_format.h"
#include "smalti/context.h"
#include "smalti/image.h"

namespace smalti {

/// For messages.
constexpr const char* kVideoOutputs = ".mkv, .nut, .avi, .mp4, .mov, .y4m or .yuv";

/// Throws InputError if the extension is none of those above, or cannot hold the frames exactly.
void require_video_output(const std::filesystem::path& path, const VideoFormat& format);

/// Each function throws Error if the write fails.
class VideoWriter {
 public:
  /// `path` comes from OutputFiles::stage(), or is "-" for stdout. Checks require_video_output().
  /// Uses the context's `threads`.
  VideoWriter(const std::filesystem::path& path, const VideoFormat& format, const Context& context);
  ~VideoWriter();

  /// The frame has the format's size, sample type and channels, as VideoFrame::copy_samples() gives
  /// them; chroma is averaged over the pixels that it covers. A YUV format also takes one channel,
  /// and gets no colour. Starts must rise.
  void write(ImageView<const std::uint8_t> frame, FrameTime time);
  void write(ImageView<const std::uint16_t> frame, FrameTime time);

  /// The file is complete only once this has returned. Returns warnings for the user.
  std::vector<std::string> close();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace smalti
