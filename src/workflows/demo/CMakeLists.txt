smalti_library(demo
  SOURCES synthesis_demo.cc
  PUBLIC smalti_synthesis_files
  PRIVATE smalti_files smalti_phantom smalti_photo_io smalti_volume_io)
