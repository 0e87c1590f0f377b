// The quantiser that each frame was coded with.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "io/video/ffmpeg.h"

namespace smalti::video {

/// The mean over the frame, on the scale of 8-bit H.264. It is known for H.264 and MPEG-1, 2 and 4
/// if the decoder exports its parameters, and for HEVC if the packet went through HevcQuantiser.
std::optional<double> frame_qp(const AVFrame& frame, int bits);

/// FFmpeg's HEVC decoder does not tell the quantiser, but its trace of the slice headers does.
class HevcQuantiser {
 public:
  explicit HevcQuantiser(const AVCodecParameters& stream);

  /// Gives the packet metadata that the decoder passes on to its frame. A packet that cannot be
  /// parsed gets none: whether it is damaged is for the decoder to say.
  void label(AVPacket& packet);

 private:
  void hear(std::string_view line);

  Owned<AVBSFContext> tracer_;
  std::map<int, int> initial_qp_;  // By picture parameter set.
  int parameter_set_ = 0;
  int qp_sum_ = 0;
  int slices_ = 0;
};

}  // namespace smalti::video
