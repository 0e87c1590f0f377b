#include "io/video/quantiser.h"

extern "C" {
#include <libavutil/video_enc_params.h>
}

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

#include "core/option_types.h"
#include "io/video/ffmpeg_log.h"

namespace smalti::video {
namespace {

constexpr char kLabel[] = "smalti.qp";

/// As av_video_enc_params_block(), whose assertion would need FFmpeg to be linked in a debug build.
const AVVideoBlockParams* block_of(const AVVideoEncParams& coding, std::size_t index) {
  return reinterpret_cast<const AVVideoBlockParams*>(
      reinterpret_cast<const char*>(&coding) + coding.blocks_offset + index * coding.block_size);
}

double mean_quantiser(AVVideoEncParams& coding) {
  double sum = 0;
  for (unsigned i = 0; i < coding.nb_blocks; ++i) {
    sum += block_of(coding, i)->delta_qp;
  }
  return coding.qp + sum / std::max(coding.nb_blocks, 1U);
}

}  // namespace

std::optional<double> frame_qp(const AVFrame& frame, int bits) {
  if (const auto* label = ff().av_dict_get(frame.metadata, kLabel, nullptr, 0)) {
    return parse_integer(label->value);
  }
  const auto* data = ff().av_frame_get_side_data(&frame, AV_FRAME_DATA_VIDEO_ENC_PARAMS);
  if (data == nullptr) return std::nullopt;
  auto& coding = *reinterpret_cast<AVVideoEncParams*>(data->data);
  // H.264's step is 2^((QP - 4) / 6) levels, whatever their number; MPEG-2 gives the step itself.
  switch (coding.type) {
    case AV_VIDEO_ENC_PARAMS_H264:
      return std::max(mean_quantiser(coding) - 6 * (bits - 8), 0.0);
    case AV_VIDEO_ENC_PARAMS_MPEG2:
      return 4 + 6 * std::log2(std::max(mean_quantiser(coding), 1.0));
    default:
      return std::nullopt;
  }
}

HevcQuantiser::HevcQuantiser(const AVCodecParameters& stream) {
  const ThreadLog log(AV_LOG_INFO, [&](std::string_view line) { hear(line); });
  const AVBitStreamFilter* filter = ff().av_bsf_get_by_name("trace_headers");
  AVBSFContext* tracer = nullptr;
  if (filter == nullptr || ff().av_bsf_alloc(filter, &tracer) < 0) return;
  tracer_.reset(tracer);
  if (ff().avcodec_parameters_copy(tracer->par_in, &stream) < 0 || ff().av_bsf_init(tracer) < 0) {
    tracer_.reset();
  }
}

// A line of the trace is: position, name, bits, "=", value.
void HevcQuantiser::hear(std::string_view line) {
  const std::optional<int> value = parse_integer(line.substr(line.rfind(' ') + 1));
  if (!value) return;
  const auto names = [&](std::string_view name) { return line.find(name) != line.npos; };
  if (names("_pic_parameter_set_id ")) {
    parameter_set_ = *value;
  } else if (names(" init_qp_minus26 ")) {
    initial_qp_[parameter_set_] = 26 + *value;
  } else if (names(" slice_qp_delta ")) {
    qp_sum_ += initial_qp_[parameter_set_] + *value;
    ++slices_;
  }
}

void HevcQuantiser::label(AVPacket& packet) {
  if (!tracer_) return;
  qp_sum_ = slices_ = 0;
  const ThreadLog log(AV_LOG_INFO, [&](std::string_view line) { hear(line); });
  const Owned<AVPacket> copy = own(ff().av_packet_clone(&packet));
  if (ff().av_bsf_send_packet(tracer_.get(), copy.get()) < 0 ||
      ff().av_bsf_receive_packet(tracer_.get(), copy.get()) < 0 || slices_ == 0) {
    return;
  }
  // The key and the value each end in a zero.
  const std::string entry =
      std::string(kLabel, sizeof kLabel) + std::to_string(std::max(qp_sum_ / slices_, 0));
  std::uint8_t* data =
      ff().av_packet_new_side_data(&packet, AV_PKT_DATA_STRINGS_METADATA, entry.size() + 1);
  if (data == nullptr) throw std::bad_alloc();
  std::memcpy(data, entry.c_str(), entry.size() + 1);
}

}  // namespace smalti::video
