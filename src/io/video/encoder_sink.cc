#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <string_view>

#include "core/execution.h"
#include "io/png_encoder.h"
#include "io/video/byte_stream.h"
#include "io/video/frame_sink.h"
#include "io/video/pixel_format.h"
#include "smalti/error.h"

namespace smalti::video {
namespace {

AVRational rational(Fraction fraction) { return {fraction.numerator, fraction.denominator}; }

AVPixelFormat pixel_format_for(const AVCodec& codec, const SampleFormat& samples) {
  const AVPixelFormat* format = codec.pix_fmts;
  for (; *format != AV_PIX_FMT_NONE; ++format) {
    const AVPixFmtDescriptor& layout = descriptor(*format);
    if (stored_samples(layout) == samples && has_plain_samples(layout)) break;
  }
  return *format;
}

/// Slices let threads share a frame, and have checksums. FFmpeg 5 cannot cut tiny frames into them,
/// and loses chroma at the edge of a slice if the size is odd.
void set_up_ffv1(const VideoFormat& format, Settings& settings) {
  const int side = std::min(format.width, format.height);
  const bool sliced = side >= 32 && has_whole_chroma(format);
  settings.set("level", sliced ? "3" : "1");
  if (sliced && side >= 480 && std::int64_t{format.width} * format.height < 40'000'000) {
    settings.set("slices", "16");
  }
  settings.set("g", "1");
}

class EncoderSink final : public FrameSink {
 public:
  EncoderSink(const std::filesystem::path& path, const VideoFormat& format, const char* muxer,
              const char* encoder, const Context& context)
      : file_(path) {
    AVFormatContext* container = nullptr;
    check(ff().avformat_alloc_output_context2(&container, nullptr, muxer, nullptr));
    container_.reset(container);
    container->pb = file_.io();
    container->flags |= AVFMT_FLAG_BITEXACT;
    open_encoder(*ff().avcodec_find_encoder_by_name(encoder), format, context);

    stream_ = ff().avformat_new_stream(container, nullptr);
    if (stream_ == nullptr) throw std::bad_alloc();
    check(ff().avcodec_parameters_from_context(stream_->codecpar, encoder_.get()));
    stream_->time_base = encoder_->time_base;
    stream_->avg_frame_rate = encoder_->framerate;
    stream_->sample_aspect_ratio = encoder_->sample_aspect_ratio;
    check(ff().avformat_write_header(container, nullptr));
    frame_ = make_frame(format.width, format.height, encoder_->pix_fmt);
    frame_->sample_aspect_ratio = encoder_->sample_aspect_ratio;
  }

  std::array<Channel, 4> next_frame() override {
    check(ff().av_frame_make_writable(frame_.get()));
    const AVPixFmtDescriptor& layout = descriptor(frame_->format);
    std::array<Channel, 4> channels;
    for (int c = 0; c < layout.nb_components; ++c) {
      const AVComponentDescriptor& sample = layout.comp[c];
      channels[c] = {frame_->data[sample.plane] + sample.offset, sample.step,
                     frame_->linesize[sample.plane]};
    }
    return channels;
  }

  void write(FrameTime time) override {
    frame_->pts = time.start;
    durations_.push_back(time.duration);
    if (encoder_->codec_id == AV_CODEC_ID_PNG) return encode_as_png(*frame_);
    encode(frame_.get());
  }

  void close() override {
    encode(nullptr);
    check(ff().av_write_trailer(container_.get()));
    file_.close();
  }

 private:
  void check(int status) const {
    file_.throw_if_failed();
    if (status < 0)
      throw Error(fmt::format("cannot write {}: {}", file_.name(), error_text(status)));
  }

  void open_encoder(const AVCodec& codec, const VideoFormat& format, const Context& context) {
    encoder_ = own(ff().avcodec_alloc_context3(&codec));
    AVCodecContext& encoder = *encoder_;
    encoder.width = format.width;
    encoder.height = format.height;
    encoder.pix_fmt = pixel_format_for(codec, format.samples);
    encoder.time_base = rational(format.time_base);
    encoder.framerate = rational(format.frame_rate);
    encoder.sample_aspect_ratio = rational(format.pixel_aspect);
    encoder.color_range = static_cast<AVColorRange>(format.tags.range);
    encoder.colorspace = static_cast<AVColorSpace>(format.tags.matrix);
    encoder.color_primaries = static_cast<AVColorPrimaries>(format.tags.primaries);
    encoder.color_trc = static_cast<AVColorTransferCharacteristic>(format.tags.transfer);
    encoder.chroma_sample_location = static_cast<AVChromaLocation>(format.tags.chroma_location);
    constexpr int kMostThreads = 16;
    encoder.thread_count =
        codec.id == AV_CODEC_ID_PNG ? 1 : std::min(thread_count(context), kMostThreads);
    if ((container_->oformat->flags & AVFMT_GLOBALHEADER) != 0) {
      encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    }
    Settings settings;
    if (codec.id == AV_CODEC_ID_FFV1) set_up_ffv1(format, settings);
    if (codec.id == AV_CODEC_ID_H264) {
      settings.set("qp", "0");
      settings.set("preset", "ultrafast");
    }
    check(ff().avcodec_open2(&encoder, &codec, settings.address()));
  }

  /// Null drains the encoder. None of ours reorders frames.
  void encode(const AVFrame* frame) {
    check(ff().avcodec_send_frame(encoder_.get(), frame));
    while (true) {
      const Owned<AVPacket> packet = own(ff().av_packet_alloc());
      const int status = ff().avcodec_receive_packet(encoder_.get(), packet.get());
      if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return;
      check(status);
      store(*packet);
    }
  }

  /// FFmpeg's own PNG encoder, which only describes the stream here, is as slow as FFV1.
  void encode_as_png(const AVFrame& frame) {
    const Owned<AVPacket> packet = own(ff().av_packet_alloc());
    const PictureView picture{frame.data[0], frame.width, frame.height,
                              descriptor(frame.format).nb_components, frame.linesize[0]};
    encode_png(picture, {}, [&](const std::uint8_t* bytes, std::size_t count) {
      check(ff().av_grow_packet(packet.get(), static_cast<int>(count)));
      std::copy_n(bytes, count, packet->data + packet->size - count);
    });
    packet->pts = packet->dts = frame.pts;
    packet->flags |= AV_PKT_FLAG_KEY;
    store(*packet);
  }

  void store(AVPacket& packet) {
    packet.duration = durations_.front();
    durations_.pop_front();
    ff().av_packet_rescale_ts(&packet, encoder_->time_base, stream_->time_base);
    check(ff().av_write_frame(container_.get(), &packet));
  }

  ByteSink file_;
  Owned<AVFormatContext> container_;
  Owned<AVCodecContext> encoder_;
  AVStream* stream_ = nullptr;
  Owned<AVFrame> frame_;
  std::deque<std::int64_t> durations_;  // Of the frames inside the encoder.
};

}  // namespace

bool can_encode(const char* encoder, const SampleFormat& samples) {
  const AVCodec* codec = ff().avcodec_find_encoder_by_name(encoder);
  return codec != nullptr && pixel_format_for(*codec, samples) != AV_PIX_FMT_NONE;
}

std::unique_ptr<FrameSink> open_encoder_sink(const std::filesystem::path& path,
                                             const VideoFormat& format, const char* muxer,
                                             const char* encoder, const Context& context) {
  return std::make_unique<EncoderSink>(path, format, muxer, encoder, context);
}

}  // namespace smalti::video
