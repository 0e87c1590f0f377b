#include "io/video/ffmpeg_log.h"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <set>
#include <utility>

#include "io/video/ffmpeg.h"

namespace smalti::video {
namespace {

thread_local ThreadLog* thread_log = nullptr;

// A decoder's `opaque` is trusted only if it is listed: the program may have decoders of its own.
std::mutex decoder_mutex;
std::set<const void*> decoder_logs;

std::string format_message(const char* format, std::va_list arguments) {
  char buffer[256];
  std::vsnprintf(buffer, sizeof buffer, format, arguments);
  std::string text = buffer;
  text.erase(text.find_last_not_of(".!\n ") + 1);
  return text;
}

bool tells_of_damage(int level, std::string_view format) {
  // Decoders log these as errors in good files from cameras and editors, and no pixel is wrong.
  constexpr std::string_view kHarmless[] = {"APP fields", "SEI", "mmco: unref short failure",
                                            "number of reference frames"};
  constexpr std::string_view kUnderstated[] = {"concealing", "Error parsing NAL unit"};
  const auto says = [&](std::string_view text) { return format.find(text) != format.npos; };
  return level <= AV_LOG_ERROR ? std::ranges::none_of(kHarmless, says)
                               : std::ranges::any_of(kUnderstated, says);
}

}  // namespace

void take_log_message(void* source, int level, const char* format, std::va_list arguments) {
  if (level > AV_LOG_INFO) return;
  if (source == nullptr || *static_cast<const AVClass**>(source) != ff().avcodec_get_class()) {
    if (thread_log != nullptr && level <= thread_log->level_) {
      thread_log->hear_(format_message(format, arguments));
    }
    return;
  }
  if (!tells_of_damage(level, format)) return;
  void* opaque = static_cast<AVCodecContext*>(source)->opaque;
  const std::lock_guard lock(decoder_mutex);
  if (!decoder_logs.contains(opaque)) return;
  std::string& damage = static_cast<DecoderLog*>(opaque)->damage_;
  if (damage.empty()) damage = format_message(format, arguments);
}

ThreadLog::ThreadLog(int level, std::function<void(std::string_view)> hear)
    : level_(level), hear_(std::move(hear)), outer_(std::exchange(thread_log, this)) {}

ThreadLog::~ThreadLog() { thread_log = outer_; }

DecoderLog::DecoderLog() {
  const std::lock_guard lock(decoder_mutex);
  decoder_logs.insert(this);
}

DecoderLog::~DecoderLog() {
  const std::lock_guard lock(decoder_mutex);
  decoder_logs.erase(this);
}

void DecoderLog::attach(AVCodecContext& decoder) { decoder.opaque = this; }

std::string DecoderLog::damage() const {
  const std::lock_guard lock(decoder_mutex);
  return damage_;
}

}  // namespace smalti::video
