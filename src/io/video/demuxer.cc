#include "io/video/demuxer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <sstream>

#include "core/image_checks.h"
#include "io/extension.h"
#include "io/video/ffmpeg_log.h"
#include "io/video/file_ending.h"
#include "smalti/error.h"

namespace smalti::video {
namespace {

std::int64_t frame_bytes(const RawVideo& raw) {
  const std::int64_t width = raw.width;
  const std::int64_t height = raw.height;
  return (width * height + 2 * ((width + 1) / 2) * ((height + 1) / 2)) * (raw.bits > 8 ? 2 : 1);
}

void describe_raw(const RawVideo& raw, Settings& settings) {
  constexpr int kDepths[] = {8, 9, 10, 12, 14, 16};
  if (std::ranges::count(kDepths, raw.bits) == 0) {
    throw InputError(fmt::format("raw YUV has 8, 9, 10, 12, 14 or 16 bits, not {}", raw.bits));
  }
  settings.set("video_size", fmt::format("{}x{}", raw.width, raw.height));
  settings.set("pixel_format", raw.bits == 8 ? "yuv420p" : fmt::format("yuv420p{}le", raw.bits));
  settings.set("framerate",
               fmt::format("{}/{}", raw.frame_rate.numerator, raw.frame_rate.denominator));
}

bool names_other_files(const AVInputFormat& format) {
  constexpr std::string_view kLists[] = {"concat", "dash", "hls", "imf", "sdp"};
  return std::ranges::count(kLists, format.name) > 0;
}

/// FFmpeg stretches the values of a PGM whose header gives another top value than these.
void require_unscaled_pgm(const AVPacket& packet, const std::string& name) {
  constexpr int kLongestHeader = 1024;
  std::istringstream header(
      std::string(packet.data, packet.data + std::min(packet.size, kLongestHeader)));
  std::string word;
  for (int words = 0; words < 4 && header >> word;) {
    if (word.starts_with('#')) {
      std::getline(header, word);
    } else {
      ++words;
    }
  }
  if (word == "255" || word == "65535") return;
  throw InputError(fmt::format(
      "{} is a PGM whose top value is not 255 or 65535, and FFmpeg would rescale it", name));
}

}  // namespace

template <class Call>
int Demuxer::listen(const Call& call) {
  complaint_.clear();
  const ThreadLog log(AV_LOG_ERROR, [&](std::string_view text) {
    if (complaint_.empty()) complaint_ = text;
  });
  const int status = call();
  bytes_.throw_if_failed();
  // A demuxer allocates little but the tables whose sizes the file gives.
  if (status == AVERROR(ENOMEM)) fail_as_damaged("it claims tables that do not fit in memory");
  if (status < 0 && status != AVERROR_EOF && complaint_.empty()) complaint_ = error_text(status);
  return status;
}

Demuxer::Demuxer(const VideoSource& source, const Context& context)
    : bytes_(source.path, context.cancel), raw_(source.raw) {
  if (raw_) {
    require_image_size(raw_->width, raw_->height, name());
    check_raw_size();
  }
  open(source);
  study_streams();
  choose_stream(source.stream);
  check_length();
}

const AVInputFormat* Demuxer::identify(const VideoSource& source) {
  if (raw_) return ff().av_find_input_format("rawvideo");
  if (lower_extension(source.path) == ".yuv") {
    throw InputError(fmt::format("{} is raw YUV, which does not tell its size", name()));
  }
  const AVInputFormat* format = nullptr;
  listen([&] { return ff().av_probe_input_buffer2(bytes_.io(), &format, "", nullptr, 0, 0); });
  if (bytes_.size() == 0) throw InputError(name() + " is empty");
  if (format != nullptr && names_other_files(*format)) {
    throw InputError(
        fmt::format("{} is a list of other files ({}), not a video", name(), format->name));
  }
  if (format == nullptr || (format->flags & AVFMT_NOFILE) != 0) {
    throw InputError(name() + " is not a video in any format that FFmpeg knows");
  }
  return format;
}

void Demuxer::open(const VideoSource& source) {
  const AVInputFormat* format = identify(source);
  Settings settings;
  if (raw_) describe_raw(*raw_, settings);
  // No protocol has this name, so no demuxer can open anything, by whatever route.
  settings.set("protocol_whitelist", "none");
  AVFormatContext* container = own(ff().avformat_alloc_context()).release();
  container->pb = bytes_.io();
  if (listen([&] { return ff().avformat_open_input(&container, "", format, settings.address()); }) <
      0) {
    if (complaint_.starts_with("Picture size")) {
      throw InputError(fmt::format("{} is past FFmpeg's limit on size ({})", name(), complaint_));
    }
    fail_as_damaged(complaint_.empty() ? "the header is not whole" : complaint_);
  }
  container_.reset(container);
}

void Demuxer::study_streams() {
  for (AVStream* stream : streams(AVMEDIA_TYPE_VIDEO)) {
    const AVCodecParameters& codec = *stream->codecpar;
    if (codec.width > 0 && codec.height > 0) require_image_size(codec.width, codec.height, name());
    indexed_[stream->index] = ff().avformat_index_get_entries_count(stream);
  }
  // These headers say all there is, and a live pipe should not wait for frames to be studied.
  if (raw_ || is("yuv4mpegpipe")) return;
  listen([&] { return ff().avformat_find_stream_info(container_.get(), nullptr); });
  if (!complaint_.empty()) fail_as_damaged(complaint_);
}

std::vector<AVStream*> Demuxer::streams(AVMediaType type) const {
  std::vector<AVStream*> found;
  for (AVStream* stream : std::span(container_->streams, container_->nb_streams)) {
    const bool cover = (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
    if (stream->codecpar->codec_type == type && !cover) found.push_back(stream);
  }
  return found;
}

std::optional<std::int64_t> Demuxer::expected_frames(Fraction frame_rate) const {
  if (const auto size = bytes_.size(); size && raw_) return *size / frame_bytes(*raw_);
  if (is("yuv4mpegpipe") && stream_->duration > 0) return stream_->duration;
  if (stream_->nb_frames > 0) return stream_->nb_frames;
  if (container_->duration <= 0) return std::nullopt;
  return std::llround(frame_rate.value() * static_cast<double>(container_->duration) /
                      AV_TIME_BASE);
}

void Demuxer::choose_stream(std::optional<int> number) {
  const std::vector<AVStream*> videos = streams(AVMEDIA_TYPE_VIDEO);
  if (videos.empty()) throw InputError(name() + " has no video stream");
  if (number && (*number < 0 || *number >= std::ssize(videos))) {
    throw InputError(fmt::format("{} has no video stream {}: it has {}, counted from 0", name(),
                                 *number, videos.size()));
  }
  stream_ = videos[number.value_or(0)];
  if (!number) {
    const int best =
        ff().av_find_best_stream(container_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
    for (AVStream* video : videos) {
      if (video->index == best) stream_ = video;
    }
  }
  for (AVStream* other : std::span(container_->streams, container_->nb_streams)) {
    if (other != stream_) other->discard = AVDISCARD_ALL;
  }
}

Owned<AVPacket> Demuxer::read() {
  while (true) {
    Owned<AVPacket> packet = own(ff().av_packet_alloc());
    const int status = listen([&] { return ff().av_read_frame(container_.get(), packet.get()); });
    check_raw_size();
    if (!complaint_.empty()) fail_as_damaged(complaint_);
    if (status == AVERROR_EOF) {
      check_end();
      return nullptr;
    }
    if (packet->stream_index != stream_->index) continue;
    if ((packet->flags & AV_PKT_FLAG_CORRUPT) != 0) {
      fail_as_damaged(fmt::format("frame {} is not whole", packets_ + 1));
    }
    // A decoder would take an empty packet, which stands for a dropped frame, for the end.
    if (packet->size == 0) continue;
    if (stream_->codecpar->codec_id == AV_CODEC_ID_PGM) require_unscaled_pgm(*packet, name());
    ++packets_;
    last_packet_end_ = packet->pos + packet->size;
    last_dts_ = packet->dts;
    return packet;
  }
}

void Demuxer::fail_as_damaged(std::string_view cause) const {
  const bool piped_mp4 = bytes_.io()->seekable == 0 && container_ && is("mov,mp4,m4a,3gp,3g2,mj2");
  throw InputError(fmt::format("{} is damaged or ends early: {}{}", name(), cause,
                               piped_mp4 ? "; most MP4 files cannot be read from a pipe" : ""));
}

void Demuxer::check_raw_size() const {
  const std::int64_t size = bytes_.size().value_or(0);
  if (!raw_ || size % frame_bytes(*raw_) == 0) return;
  throw InputError(
      fmt::format("{} has {} bytes, which is not a whole number of frames: one of {} x {} in "
                  "{}-bit 4:2:0 has {}",
                  name(), size, raw_->width, raw_->height, raw_->bits, frame_bytes(*raw_)));
}

void Demuxer::check_length() const {
  if (!ends_properly(container_->iformat->name, bytes_))
    fail_as_damaged("its last part is not whole");
  const std::optional<std::int64_t> size = bytes_.size();
  const int entries = ff().avformat_index_get_entries_count(stream_);
  if (!size || entries == 0) return;
  const AVIndexEntry& last = *ff().avformat_index_get_entry(stream_, entries - 1);
  if (last.pos + last.size > *size) {
    fail_as_damaged(fmt::format("it has {} bytes, and its index goes on to byte {}", *size,
                                last.pos + last.size));
  }
}

// FFmpeg takes the end of the bytes for the end of the video in all of these cases.
void Demuxer::check_end() const {
  check_length();
  if (is("yuv4mpegpipe") && packets_ > 0 && bytes_.size() != last_packet_end_) {
    fail_as_damaged(fmt::format("frame {} is not whole", packets_ + 1));
  }
  if (!is("avi")) return;
  // The index is at the end. An AVI that was written to a pipe has none, and this for a length.
  constexpr std::int64_t kUnknownLength = 1 << 30;
  const auto index = indexed_.find(stream_->index);
  const bool indexed = index != indexed_.end() && index->second > 0;
  const std::int64_t promised = indexed ? index->second : stream_->nb_frames;
  // Without an index, frames that were dropped on purpose show only in the times.
  if (promised < kUnknownLength && (indexed ? packets_ : last_dts_ + 2) < promised) {
    fail_as_damaged(fmt::format("it has {} of the {} frames in its header", packets_, promised));
  }
}

}  // namespace smalti::video
