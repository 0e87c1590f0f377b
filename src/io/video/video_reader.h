// Reading a video, frame by frame.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include "io/video/video_format.h"
#include "io/video/video_frame.h"
#include "smalti/context.h"

namespace smalti {

/// What a .yuv file cannot say of itself. It is planar 4:2:0, and little-endian above 8 bits.
struct RawVideo {
  int width = 0;
  int height = 0;
  int bits = 8;
  Fraction frame_rate{25, 1};
};

struct VideoSource {
  /// A local file or pipe, whatever the name looks like, or "-" for stdin. No other file is opened.
  std::filesystem::path path;
  /// Set for a file of bare frames.
  std::optional<RawVideo> raw;
  /// Which of the file's video streams, from 0; by default, the one that a player would show.
  std::optional<int> stream;
  /// Whether frames get their qp(), which takes a little time.
  bool want_qp = false;
};

/// Throws InputError, naming the file and the cause, if it is no video, is past the pixel limit, is
/// damaged, ends early, or changes its size or format on the way.
class VideoReader {
 public:
  /// Decodes the first frame. Uses the context's `threads` and `cancel`.
  VideoReader(const VideoSource& source, const Context& context);
  ~VideoReader();

  const VideoFormat& format() const;
  /// For progress only: what the header suggests.
  std::optional<std::int64_t> expected_frames() const;
  int video_streams() const;
  bool has_sound() const;

  /// The next frame in the order of display, or nothing after the last. Starts rise strictly.
  std::optional<VideoFrame> read();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace smalti
