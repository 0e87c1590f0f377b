#include "io/video/video_frame.h"

#include <algorithm>
#include <vector>

#include "io/video/decoded_frame.h"
#include "io/video/pixel_format.h"
#include "io/video/quantiser.h"
#include "smalti/error.h"

namespace smalti {
namespace {

using namespace video;

/// Where the stored pixel (x, y) goes in the displayed picture: origin[x * across + y * down].
template <class T>
struct Placement {
  T* origin;
  std::ptrdiff_t across;
  std::ptrdiff_t down;
};

template <class T>
Placement<T> place(const VideoFrame::Decoded& decoded, ImageView<T> out) {
  const auto [transpose, flip_x, flip_y] = decoded.orientation;
  const AVFrame& frame = *decoded.frame;
  if (out.width != (transpose ? frame.height : frame.width) ||
      out.height != (transpose ? frame.width : frame.height)) {
    throw Error("a frame was asked for at the wrong size");
  }
  Placement<T> placement{&out(flip_x ? out.width - 1 : 0, flip_y ? out.height - 1 : 0),
                         flip_x ? -out.channels : out.channels, flip_y ? -out.stride : out.stride};
  if (transpose) std::swap(placement.across, placement.down);
  return placement;
}

/// The first out.channels channels of the frame in RGB or RGBA.
void copy_displayed(const VideoFrame::Decoded& decoded, ImageView<std::uint8_t> out) {
  const auto to = place(decoded, out);
  const int channels = out.channels;
  decoded.converter->convert(*decoded.frame, std::max(channels, 3), [=](PictureView rgb) {
    if (to.across == rgb.channels && channels == rgb.channels) {
      for (int y = 0; y < rgb.height; ++y) {
        std::copy_n(rgb.row(y), rgb.width * channels, to.origin + y * to.down);
      }
      return;
    }
    // In bands, so that a transpose writes whole cache lines.
    constexpr int kBand = 32;
    for (int top = 0; top < rgb.height; top += kBand) {
      for (int x = 0; x < rgb.width; ++x) {
        for (int y = top; y < std::min(top + kBand, rgb.height); ++y) {
          std::uint8_t* pixel = to.origin + x * to.across + y * to.down;
          for (int c = 0; c < channels; ++c) pixel[c] = rgb(x, y, c);
        }
      }
    }
  });
}

template <class T, class Sample>
void spread_row(const Sample* from, int step, int shift, int width, T* to, std::ptrdiff_t across) {
  with_step(across, [=](auto to_step) {
    int x = 0;
    if (step == 1 && shift == 0) {
      for (; x < width; ++x) to[x * to_step] = static_cast<T>(from[x]);
    } else if (step == 1 && shift == 1) {
      for (; x + 1 < width; x += 2)
        to[x * to_step] = to[(x + 1) * to_step] = static_cast<T>(from[x >> 1]);
    }
    for (; x < width; ++x) to[x * to_step] = static_cast<T>(from[(x >> shift) * step]);
  });
}

template <class T>
void copy_stored(const VideoFrame::Decoded& decoded, const SampleFormat& samples,
                 ImageView<T> out) {
  if ((samples.bits > 8) != (sizeof(T) == 2) || out.channels > samples.channels()) {
    throw Error("a frame was asked for in the wrong format");
  }
  AVFrame& frame = *decoded.frame;
  const AVPixFmtDescriptor& format = descriptor(frame.format);
  const auto to = place(decoded, out);
  const bool plain = has_plain_samples(format);
  std::vector<std::uint16_t> unpacked(plain ? 0 : frame.width);
  for (int y = 0; y < frame.height; ++y) {
    for (int c = 0; c < out.channels; ++c) {
      const bool chroma = c == 1 || c == 2;
      const int shift = chroma ? samples.chroma_shift_x : 0;
      const int row = chroma ? y >> samples.chroma_shift_y : y;
      T* line = to.origin + y * to.down + c;
      if (plain) {
        const AVComponentDescriptor& sample = format.comp[c];
        const std::uint8_t* from = frame.data[sample.plane] + sample.offset +
                                   std::ptrdiff_t{row} * frame.linesize[sample.plane];
        spread_row(reinterpret_cast<const T*>(from), sample.step / sizeof(T), shift, frame.width,
                   line, to.across);
      } else {
        ff().av_read_image_line2(unpacked.data(), const_cast<const std::uint8_t**>(frame.data),
                                 frame.linesize, &format, 0, row, c, subsampled(frame.width, shift),
                                 0, sizeof unpacked[0]);
        spread_row(unpacked.data(), 1, shift, frame.width, line, to.across);
      }
    }
  }
}

}  // namespace

FrameTime VideoFrame::time() const { return decoded_->time; }

std::optional<double> VideoFrame::qp() const {
  return frame_qp(*decoded_->frame, descriptor(decoded_->frame->format).comp[0].depth);
}

void VideoFrame::to_rgb(ImageView<std::uint8_t> out) const { copy_displayed(*decoded_, out); }

void VideoFrame::copy_samples(ImageView<std::uint8_t> out) const {
  const auto samples = stored_samples(descriptor(decoded_->frame->format));
  if (!samples) return copy_displayed(*decoded_, out);
  copy_stored(*decoded_, *samples, out);
}

void VideoFrame::copy_samples(ImageView<std::uint16_t> out) const {
  const auto samples = stored_samples(descriptor(decoded_->frame->format));
  copy_stored(*decoded_, samples.value_or(SampleFormat{}), out);
}

}  // namespace smalti
