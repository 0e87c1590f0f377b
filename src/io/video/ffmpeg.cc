#include "io/video/ffmpeg.h"

#include "io/video/ffmpeg_log.h"

namespace smalti::video {

SharedLibrary open_library(const std::string& name, int version) {
  return {name + ".so." + std::to_string(version), name + std::to_string(version)};
}

const Ffmpeg& ff() {
  static const Ffmpeg loaded = [] {
    Ffmpeg ffmpeg;
    ffmpeg.av_log_set_callback(take_log_message);
    return ffmpeg;
  }();
  return loaded;
}

std::string error_text(int status) {
  char text[AV_ERROR_MAX_STRING_SIZE];
  ff().av_strerror(status, text, sizeof text);
  return text;
}

void Release::operator()(AVFormatContext* container) const {
  if (container->iformat != nullptr) return ff().avformat_close_input(&container);
  ff().avformat_free_context(container);
}

void Release::operator()(AVIOContext* io) const {
  ff().av_free(io->buffer);
  ff().avio_context_free(&io);
}

void Settings::set(const char* name, const std::string& value) {
  if (ff().av_dict_set(&entries_, name, value.c_str(), 0) < 0) throw std::bad_alloc();
}

Owned<AVIOContext> make_io(void* opaque, int (*read)(void*, std::uint8_t*, int), bool seeks) {
  constexpr int kBufferSize = 1 << 16;
  auto* buffer = static_cast<unsigned char*>(ff().av_malloc(kBufferSize));
  if (buffer == nullptr) throw std::bad_alloc();
  Owned<AVIOContext> io = own(ff().avio_alloc_context(buffer, kBufferSize, read == nullptr ? 1 : 0,
                                                      opaque, read, nullptr, nullptr));
  io->seekable = seeks ? AVIO_SEEKABLE_NORMAL : 0;
  return io;
}

Owned<AVFrame> make_frame(int width, int height, AVPixelFormat format) {
  Owned<AVFrame> frame = own(ff().av_frame_alloc());
  frame->width = width;
  frame->height = height;
  frame->format = format;
  if (ff().av_frame_get_buffer(frame.get(), 0) < 0) throw std::bad_alloc();
  return frame;
}

}  // namespace smalti::video
