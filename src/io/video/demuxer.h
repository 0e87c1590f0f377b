// The packets of one video stream in a file, and the checks that none is missing.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/video/byte_stream.h"
#include "io/video/ffmpeg.h"
#include "io/video/video_reader.h"

namespace smalti::video {

/// Throws as VideoReader does.
class Demuxer {
 public:
  Demuxer(const VideoSource& source, const Context& context);

  const std::string& name() const { return bytes_.name(); }
  AVFormatContext& container() const { return *container_; }
  AVStream& stream() const { return *stream_; }
  /// Cover pictures are not among them.
  std::vector<AVStream*> streams(AVMediaType type) const;
  std::optional<std::int64_t> expected_frames(Fraction frame_rate) const;

  /// Null after the last.
  Owned<AVPacket> read();

  [[noreturn]] void fail_as_damaged(std::string_view cause) const;

 private:
  const AVInputFormat* identify(const VideoSource& source);
  void open(const VideoSource& source);
  void study_streams();
  void choose_stream(std::optional<int> number);
  bool is(std::string_view format) const { return container_->iformat->name == format; }
  void check_raw_size() const;
  void check_length() const;
  void check_end() const;

  /// Runs a call into FFmpeg, and keeps the first error that it logs in `complaint_`.
  template <class Call>
  int listen(const Call& call);

  ByteSource bytes_;
  std::optional<RawVideo> raw_;
  Owned<AVFormatContext> container_;
  AVStream* stream_ = nullptr;
  std::string complaint_;
  std::map<int, int> indexed_;  // By stream, the entries in the index that the file came with.
  std::int64_t packets_ = 0;
  std::int64_t last_packet_end_ = 0;  // In bytes.
  std::int64_t last_dts_ = 0;
};

}  // namespace smalti::video
