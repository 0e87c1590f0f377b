// From a stream's frames to 8-bit RGB.
#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "io/video/ffmpeg.h"
#include "smalti/image.h"

namespace smalti::video {

/// Any thread may call it. It keeps its tables and buffers from one frame to the next.
class RgbConverter {
 public:
  /// Calls `use` with the frame in 3 or 4 channels, not yet turned.
  void convert(const AVFrame& frame, int channels, const std::function<void(PictureView)>& use);

 private:
  struct Worker {
    Owned<SwsContext> scaler;
    Owned<AVFrame> rgb;
    int from = AV_PIX_FMT_NONE;
  };

  std::mutex mutex_;
  std::vector<Worker> idle_;
};

}  // namespace smalti::video
