smalti_library(video_io
  SOURCES frame_pipeline.cc video_format.cc
  PUBLIC smalti_core
  PRIVATE TBB::tbb)
