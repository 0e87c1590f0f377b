smalti_library(atlas
  SOURCES build.cc clutter.cc common_space.cc evaluate.cc leftovers.cc options.cc pictures.cc
          plot.cc tables.cc truth.cc
  PUBLIC smalti_synthesis_files
  PRIVATE smalti_files smalti_gpu smalti_photo_io smalti_prepare smalti_volume_io)
