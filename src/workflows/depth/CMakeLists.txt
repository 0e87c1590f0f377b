smalti_library(filter_files
  SOURCES bilateral_files.cc depth_files.cc depth_input.cc depth_plane.cc file_options.cc
          frame_output.cc frame_source.cc score_files.cc sequence.cc
  PUBLIC smalti_bilateral smalti_depth smalti_depth_scores
  PRIVATE smalti_files smalti_photo_io smalti_video_io)
