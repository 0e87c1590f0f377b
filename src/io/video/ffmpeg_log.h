// FFmpeg's log, which is the only place where it tells of some damage: a Matroska file that is cut
// short, or a wrong checksum in FFV1. Messages that nobody listens to are dropped.
#pragma once

#include <cstdarg>
#include <functional>
#include <string>
#include <string_view>

struct AVCodecContext;

namespace smalti::video {

/// For av_log_set_callback().
void take_log_message(void* source, int level, const char* format, std::va_list arguments);

/// While it lives, it hears what FFmpeg logs on this thread, at `level` or worse, apart from
/// codecs.
class ThreadLog {
 public:
  ThreadLog(int level, std::function<void(std::string_view)> hear);
  ThreadLog(const ThreadLog&) = delete;
  ThreadLog& operator=(const ThreadLog&) = delete;
  ~ThreadLog();

 private:
  friend void take_log_message(void*, int, const char*, std::va_list);

  int level_;
  std::function<void(std::string_view)> hear_;
  ThreadLog* outer_;
};

/// Keeps the first sign of damage that one decoder logs, on any of its threads.
class DecoderLog {
 public:
  DecoderLog();
  DecoderLog(const DecoderLog&) = delete;
  DecoderLog& operator=(const DecoderLog&) = delete;
  ~DecoderLog();

  /// Before the decoder is opened.
  void attach(AVCodecContext& decoder);
  /// Empty if there is none.
  std::string damage() const;

 private:
  friend void take_log_message(void*, int, const char*, std::va_list);

  std::string damage_;
};

}  // namespace smalti::video
