#include "io/video/video_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/execution.h"
#include "core/image_checks.h"
#include "io/video/decoded_frame.h"
#include "io/video/demuxer.h"
#include "io/video/ffmpeg_log.h"
#include "io/video/pixel_format.h"
#include "io/video/quantiser.h"
#include "smalti/error.h"

namespace smalti {
namespace {

using namespace video;

Orientation orientation_of(const AVStream& stream) {
  const auto* matrix = reinterpret_cast<const std::int32_t*>(
      ff().av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr));
  if (matrix == nullptr) return {};
  // The stored (x, y) is shown at (m0 x + m3 y, m1 x + m4 y).
  if (std::llabs(matrix[1]) > std::llabs(matrix[0])) return {true, matrix[3] < 0, matrix[1] < 0};
  return {false, matrix[0] < 0, matrix[4] < 0};
}

SampleFormat samples_of(const AVFrame& frame) {
  const AVPixFmtDescriptor& format = descriptor(frame.format);
  return stored_samples(format).value_or(
      SampleFormat{ColourModel::kRgb, (format.flags & AV_PIX_FMT_FLAG_ALPHA) != 0});
}

ColourTags tags_of(const AVFrame& frame) {
  static_assert(static_cast<int>(ColourTags::Range::kFull) == AVCOL_RANGE_JPEG);
  return {static_cast<ColourTags::Range>(frame.color_range), frame.colorspace,
          frame.color_primaries, frame.color_trc, frame.chroma_location};
}

void transpose(VideoFormat& format) {
  std::swap(format.width, format.height);
  if (Fraction& aspect = format.pixel_aspect; aspect.numerator > 0) {
    std::swap(aspect.numerator, aspect.denominator);
  }
  format.tags.chroma_location = AVCHROMA_LOC_UNSPECIFIED;
  // 4:2:2 on its side is a layout that few formats have.
  if (SampleFormat& samples = format.samples; samples.chroma_shift_x != samples.chroma_shift_y) {
    samples.chroma_shift_x = samples.chroma_shift_y = 0;
  }
}

/// FFmpeg 6 renamed the field.
template <class Frame>
std::int64_t duration_of(const Frame& frame) {
  if constexpr (requires { frame.duration; }) {
    return frame.duration;
  } else {
    return frame.pkt_duration;
  }
}

}  // namespace

class VideoReader::State {
 public:
  State(const VideoSource& source, const Context& context) : demuxer(source, context) {
    open_decoder(source.want_qp, context);
    first_ = decode();
    if (!first_) demuxer.fail_as_damaged("it has no whole frame");
    describe_stream(source);
  }

  std::optional<VideoFrame> read() {
    Owned<AVFrame> frame = first_ ? std::move(first_) : decode();
    if (!frame) return std::nullopt;
    if (frame->width != stored_width_ || frame->height != stored_height_ ||
        samples_of(*frame) != stored_samples_) {
      throw InputError(fmt::format("{} changes from {} x {} {} to {} x {} {} at frame {}",
                                   demuxer.name(), stored_width_, stored_height_,
                                   describe(stored_samples_), frame->width, frame->height,
                                   describe(samples_of(*frame)), frames_));
    }
    const FrameTime time = next_time(*frame);
    return VideoFrame(std::make_shared<VideoFrame::Decoded>(
        VideoFrame::Decoded{std::move(frame), time, orientation_, converter_}));
  }

  Demuxer demuxer;
  VideoFormat format;

 private:
  void open_decoder(bool want_qp, const Context& context) {
    const AVCodecParameters& stream = *demuxer.stream().codecpar;
    if (stream.width > 0 && stream.height > 0) {
      require_image_size(stream.width, stream.height, demuxer.name());
    }
    const AVCodec* codec = ff().avcodec_find_decoder(stream.codec_id);
    if (codec == nullptr) {
      throw InputError(fmt::format("FFmpeg has no decoder for the codec of {} ({})", demuxer.name(),
                                   ff().avcodec_get_name(stream.codec_id)));
    }
    decoder_ = own(ff().avcodec_alloc_context3(codec));
    check(ff().avcodec_parameters_to_context(decoder_.get(), &stream));
    // Each thread holds a frame, and more than these outrun any filter.
    constexpr int kMostThreads = 8;
    decoder_->thread_count = std::min(thread_count(context), kMostThreads);
    decoder_->err_recognition = AV_EF_CRCCHECK;
    decoder_->max_pixels = kMaxPixels;
    decoder_->pkt_timebase = demuxer.stream().time_base;
    if (want_qp) decoder_->export_side_data |= AV_CODEC_EXPORT_DATA_VIDEO_ENC_PARAMS;
    if (want_qp && stream.codec_id == AV_CODEC_ID_HEVC) hevc_quantiser_.emplace(stream);
    log_.attach(*decoder_);
    check(ff().avcodec_open2(decoder_.get(), codec, nullptr));
  }

  void describe_stream(const VideoSource& source) {
    if ((descriptor(first_->format).flags & AV_PIX_FMT_FLAG_FLOAT) != 0) {
      throw InputError(demuxer.name() +
                       " has floating-point frames; a video must have 8 to 16 bits");
    }
    AVStream& stream = demuxer.stream();
    AVRational rate = ff().av_guess_frame_rate(&demuxer.container(), &stream, first_.get());
    if (rate.num <= 0 || rate.den <= 0) rate = stream.avg_frame_rate;
    if (rate.num > 0 && rate.den > 0) format.frame_rate = {rate.num, rate.den};
    if (source.raw) format.frame_rate = source.raw->frame_rate;
    const AVRational aspect =
        ff().av_guess_sample_aspect_ratio(&demuxer.container(), &stream, first_.get());
    format.pixel_aspect = {aspect.num, aspect.den};
    format.time_base = {stream.time_base.num, stream.time_base.den};
    format.width = stored_width_ = first_->width;
    format.height = stored_height_ = first_->height;
    format.samples = stored_samples_ = samples_of(*first_);
    format.tags = tags_of(*first_);
    orientation_ = orientation_of(stream);
    if (orientation_.transpose) transpose(format);
  }

  /// A decoder hides what damage it can, so its log counts as much as its result.
  void check(int status) const {
    if (status == AVERROR(ENOMEM)) throw std::bad_alloc();
    std::string cause = log_.damage();
    if (cause.empty() && status < 0) cause = error_text(status);
    if (!cause.empty())
      demuxer.fail_as_damaged(fmt::format("{}, near frame {}", cause, frames_ + 1));
  }

  /// Null after the last.
  Owned<AVFrame> decode() {
    Owned<AVFrame> frame = own(ff().av_frame_alloc());
    int status = 0;
    while ((status = ff().avcodec_receive_frame(decoder_.get(), frame.get())) == AVERROR(EAGAIN)) {
      const Owned<AVPacket> packet = demuxer.read();
      if (packet && hevc_quantiser_) hevc_quantiser_->label(*packet);
      check(ff().avcodec_send_packet(decoder_.get(), packet.get()));
    }
    check(status == AVERROR_EOF ? 0 : status);
    if (status == AVERROR_EOF) return nullptr;
    if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0) {
      check(AVERROR_INVALIDDATA);
    }
    ++frames_;
    return frame;
  }

  /// Bare streams have no times, and the clock of files that were joined starts again.
  FrameTime next_time(const AVFrame& frame) {
    FrameTime time{previous_ ? previous_->start + previous_->duration : 0, duration_of(frame)};
    if (time.duration <= 0) {
      time.duration =
          std::max(std::llround(1 / (format.frame_rate.value() * format.time_base.value())), 1LL);
    }
    if (frame.best_effort_timestamp != AV_NOPTS_VALUE) {
      const std::int64_t start = frame.best_effort_timestamp + clock_shift_;
      if (!previous_ || start > previous_->start) {
        time.start = start;
      } else if (start + time.duration > previous_->start) {
        time.start = previous_->start + 1;
      } else {
        clock_shift_ += time.start - start;
      }
    }
    previous_ = time;
    return time;
  }

  DecoderLog log_;  // Outlives the decoder's threads.
  Owned<AVCodecContext> decoder_;
  std::optional<HevcQuantiser> hevc_quantiser_;
  std::shared_ptr<RgbConverter> converter_ = std::make_shared<RgbConverter>();
  Owned<AVFrame> first_;
  int stored_width_ = 0;
  int stored_height_ = 0;
  SampleFormat stored_samples_;
  Orientation orientation_;
  std::int64_t frames_ = 0;
  std::optional<FrameTime> previous_;
  std::int64_t clock_shift_ = 0;
};

VideoReader::VideoReader(const VideoSource& source, const Context& context)
    : state_(std::make_unique<State>(source, context)) {}

VideoReader::~VideoReader() = default;

const VideoFormat& VideoReader::format() const { return state_->format; }

std::optional<std::int64_t> VideoReader::expected_frames() const {
  return state_->demuxer.expected_frames(state_->format.frame_rate);
}

int VideoReader::video_streams() const {
  return static_cast<int>(state_->demuxer.streams(AVMEDIA_TYPE_VIDEO).size());
}

bool VideoReader::has_sound() const { return !state_->demuxer.streams(AVMEDIA_TYPE_AUDIO).empty(); }

std::optional<VideoFrame> VideoReader::read() { return state_->read(); }

}  // namespace smalti
