// FFmpeg's libraries, loaded on first use: linking them would slow the start of every command that
// is given a still.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavcodec/bsf.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <memory>
#include <new>
#include <string>

#include "core/shared_library.h"

namespace smalti::video {

/// Of the version whose headers Smalti was built with.
SharedLibrary open_library(const std::string& name, int version);

struct Avutil {
  SharedLibrary library{open_library("libavutil", LIBAVUTIL_VERSION_MAJOR)};
  SMALTI_IMPORT(av_dict_free);
  SMALTI_IMPORT(av_dict_get);
  SMALTI_IMPORT(av_dict_set);
  SMALTI_IMPORT(av_frame_alloc);
  SMALTI_IMPORT(av_frame_free);
  SMALTI_IMPORT(av_frame_get_buffer);
  SMALTI_IMPORT(av_frame_get_side_data);
  SMALTI_IMPORT(av_frame_make_writable);
  SMALTI_IMPORT(av_free);
  SMALTI_IMPORT(av_log_set_callback);
  SMALTI_IMPORT(av_malloc);
  SMALTI_IMPORT(av_pix_fmt_desc_get);
  SMALTI_IMPORT(av_read_image_line2);
  SMALTI_IMPORT(av_strerror);
};

struct Avcodec {
  SharedLibrary library{open_library("libavcodec", LIBAVCODEC_VERSION_MAJOR)};
  SMALTI_IMPORT(av_bsf_alloc);
  SMALTI_IMPORT(av_bsf_free);
  SMALTI_IMPORT(av_bsf_get_by_name);
  SMALTI_IMPORT(av_bsf_init);
  SMALTI_IMPORT(av_bsf_receive_packet);
  SMALTI_IMPORT(av_bsf_send_packet);
  SMALTI_IMPORT(av_grow_packet);
  SMALTI_IMPORT(av_packet_alloc);
  SMALTI_IMPORT(av_packet_clone);
  SMALTI_IMPORT(av_packet_free);
  SMALTI_IMPORT(av_packet_new_side_data);
  SMALTI_IMPORT(av_packet_rescale_ts);
  SMALTI_IMPORT(avcodec_alloc_context3);
  SMALTI_IMPORT(avcodec_find_decoder);
  SMALTI_IMPORT(avcodec_find_encoder_by_name);
  SMALTI_IMPORT(avcodec_free_context);
  SMALTI_IMPORT(avcodec_get_class);
  SMALTI_IMPORT(avcodec_get_name);
  SMALTI_IMPORT(avcodec_open2);
  SMALTI_IMPORT(avcodec_parameters_copy);
  SMALTI_IMPORT(avcodec_parameters_from_context);
  SMALTI_IMPORT(avcodec_parameters_to_context);
  SMALTI_IMPORT(avcodec_receive_frame);
  SMALTI_IMPORT(avcodec_receive_packet);
  SMALTI_IMPORT(avcodec_send_frame);
  SMALTI_IMPORT(avcodec_send_packet);
};

struct Avformat {
  SharedLibrary library{open_library("libavformat", LIBAVFORMAT_VERSION_MAJOR)};
  SMALTI_IMPORT(av_find_best_stream);
  SMALTI_IMPORT(av_find_input_format);
  SMALTI_IMPORT(av_guess_frame_rate);
  SMALTI_IMPORT(av_guess_sample_aspect_ratio);
  SMALTI_IMPORT(av_probe_input_buffer2);
  SMALTI_IMPORT(av_read_frame);
  SMALTI_IMPORT(av_stream_get_side_data);
  SMALTI_IMPORT(av_write_frame);
  SMALTI_IMPORT(av_write_trailer);
  SMALTI_IMPORT(avformat_alloc_context);
  SMALTI_IMPORT(avformat_alloc_output_context2);
  SMALTI_IMPORT(avformat_close_input);
  SMALTI_IMPORT(avformat_find_stream_info);
  SMALTI_IMPORT(avformat_free_context);
  SMALTI_IMPORT(avformat_index_get_entries_count);
  SMALTI_IMPORT(avformat_index_get_entry);
  SMALTI_IMPORT(avformat_new_stream);
  SMALTI_IMPORT(avformat_open_input);
  SMALTI_IMPORT(avformat_write_header);
  SMALTI_IMPORT(avio_alloc_context);
  SMALTI_IMPORT(avio_context_free);
};

struct Swscale {
  SharedLibrary library{open_library("libswscale", LIBSWSCALE_VERSION_MAJOR)};
  SMALTI_IMPORT(sws_freeContext);
  SMALTI_IMPORT(sws_getCoefficients);
  SMALTI_IMPORT(sws_getContext);
  SMALTI_IMPORT(sws_scale);
  SMALTI_IMPORT(sws_setColorspaceDetails);
};

struct Ffmpeg : Avutil, Avcodec, Avformat, Swscale {};

/// Throws Error if a library is missing. From the first call on, FFmpeg prints nothing in this
/// process: see ffmpeg_log.h.
const Ffmpeg& ff();

/// The text for one of FFmpeg's negative results.
std::string error_text(int status);

struct Release {
  void operator()(AVBSFContext* filter) const { ff().av_bsf_free(&filter); }
  void operator()(AVCodecContext* codec) const { ff().avcodec_free_context(&codec); }
  void operator()(AVFormatContext* container) const;
  void operator()(AVFrame* frame) const { ff().av_frame_free(&frame); }
  void operator()(AVIOContext* io) const;
  void operator()(AVPacket* packet) const { ff().av_packet_free(&packet); }
  void operator()(SwsContext* scaler) const { ff().sws_freeContext(scaler); }
};

template <class T>
using Owned = std::unique_ptr<T, Release>;

/// Takes what an allocating function has returned.
template <class T>
Owned<T> own(T* allocated) {
  if (allocated == nullptr) throw std::bad_alloc();
  return Owned<T>(allocated);
}

/// Options by name, for a function that takes an AVDictionary**.
class Settings {
 public:
  Settings() = default;
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;
  ~Settings() { ff().av_dict_free(&entries_); }

  void set(const char* name, const std::string& value);
  AVDictionary** address() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

/// A buffered stream that reads with `read`, or is for writing if that is null. The caller sets
/// the other callbacks.
Owned<AVIOContext> make_io(void* opaque, int (*read)(void*, std::uint8_t*, int), bool seeks);

/// A picture with its own, padded, planes.
Owned<AVFrame> make_frame(int width, int height, AVPixelFormat format);

}  // namespace smalti::video
