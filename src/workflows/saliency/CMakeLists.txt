smalti_library(saliency_reading SOURCES map_file.cc memory_gate.cc PUBLIC smalti_photo_io)

smalti_library(saliency_score_files
  SOURCES score_files.cc
  PUBLIC smalti_saliency_scores
  PRIVATE smalti_saliency_reading)
