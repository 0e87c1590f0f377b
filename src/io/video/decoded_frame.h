// What lies behind a VideoFrame.
#pragma once

#include <memory>

#include "io/video/ffmpeg.h"
#include "io/video/rgb_converter.h"
#include "io/video/video_frame.h"

namespace smalti {

namespace video {

/// From the stored picture to the displayed one: first the transpose, then the flips.
struct Orientation {
  bool transpose = false;
  bool flip_x = false;
  bool flip_y = false;
};

}  // namespace video

struct VideoFrame::Decoded {
  video::Owned<AVFrame> frame;
  FrameTime time;
  video::Orientation orientation;
  std::shared_ptr<video::RgbConverter> converter;
};

}  // namespace smalti
