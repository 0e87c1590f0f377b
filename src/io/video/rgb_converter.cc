#include "io/video/rgb_converter.h"

#include <fmt/format.h>

#include <string_view>

#include "io/video/pixel_format.h"
#include "smalti/error.h"

namespace smalti::video {
namespace {

/// Without a tag, players take high definition for BT.709 and the rest for BT.601.
int matrix_of(const AVFrame& frame) {
  if (frame.colorspace != AVCOL_SPC_UNSPECIFIED) return frame.colorspace;
  return frame.width >= 1280 || frame.height > 576 ? AVCOL_SPC_BT709 : AVCOL_SPC_BT470BG;
}

bool is_full_range(const AVFrame& frame) {
  if (frame.color_range != AVCOL_RANGE_UNSPECIFIED) return frame.color_range == AVCOL_RANGE_JPEG;
  const AVPixFmtDescriptor& format = descriptor(frame.format);
  return format.nb_components < 3 || std::string_view(format.name).starts_with("yuvj");
}

}  // namespace

void RgbConverter::convert(const AVFrame& frame, int channels,
                           const std::function<void(PictureView)>& use) {
  Worker worker;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    worker = std::move(idle_.back());
    idle_.pop_back();
  }
  const auto from = static_cast<AVPixelFormat>(frame.format);
  const AVPixelFormat to = channels == 4 ? AV_PIX_FMT_RGBA : AV_PIX_FMT_RGB24;
  if (worker.from != from || worker.rgb->format != to) {
    worker.scaler.reset(ff().sws_getContext(
        frame.width, frame.height, from, frame.width, frame.height, to,
        SWS_BILINEAR | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT, nullptr, nullptr, nullptr));
    if (!worker.scaler) {
      throw InputError(fmt::format("FFmpeg cannot turn {} into RGB", descriptor(from).name));
    }
    // The scaler writes past the end of a row, so it cannot be given the caller's picture.
    worker.rgb = make_frame(frame.width, frame.height, to);
    worker.from = from;
  }
  constexpr int kOne = 1 << 16;
  const int* matrix = ff().sws_getCoefficients(matrix_of(frame));
  ff().sws_setColorspaceDetails(worker.scaler.get(), matrix, is_full_range(frame) ? 1 : 0, matrix,
                                1, 0, kOne, kOne);
  const AVFrame& rgb = *worker.rgb;
  const int status = ff().sws_scale(worker.scaler.get(), frame.data, frame.linesize, 0,
                                    frame.height, rgb.data, rgb.linesize);
  if (status < 0) throw Error("cannot turn a frame into RGB: " + error_text(status));
  use({rgb.data[0], rgb.width, rgb.height, channels, rgb.linesize[0]});

  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(worker));
}

}  // namespace smalti::video
