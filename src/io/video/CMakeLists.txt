# FFmpeg is loaded at run time (see ffmpeg.h), so only its headers are needed here.
pkg_check_modules(ffmpeg REQUIRED libavcodec>=59 libavformat>=59 libavutil libswscale)

smalti_library(video_io
  SOURCES byte_stream.cc demuxer.cc encoder_sink.cc ffmpeg.cc ffmpeg_log.cc file_ending.cc
          pixel_format.cc planar_sink.cc quantiser.cc rgb_converter.cc
          video_format.cc video_frame.cc video_reader.cc video_writer.cc
  PUBLIC smalti_core
  PRIVATE smalti_files smalti_png)
target_include_directories(smalti_video_io SYSTEM PRIVATE ${ffmpeg_INCLUDE_DIRS})
