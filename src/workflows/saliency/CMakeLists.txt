smalti_library(saliency_reading SOURCES map_file.cc PUBLIC smalti_photo_io)

smalti_library(saliency_score_files
  SOURCES score_files.cc
  PUBLIC smalti_saliency_scores
  PRIVATE smalti_saliency_reading)

smalti_library(saliency_files
  SOURCES options.cc photo_task.cc plan.cc result_frames.cc saliency_files.cc task.cc video_task.cc
  PUBLIC smalti_saliency smalti_saliency_score_files
  PRIVATE smalti_files smalti_gpu smalti_saliency_reading smalti_video_io)
