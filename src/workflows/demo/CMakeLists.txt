smalti_library(demo
  SOURCES balloon_scene.cc saliency_demo.cc synthesis_demo.cc
  PUBLIC smalti_depth_demo smalti_saliency_files smalti_synthesis_files
  PRIVATE smalti_files smalti_phantom smalti_photo_io smalti_volume_io)

smalti_library(depth_demo
  SOURCES depth_demo.cc depth_scene.cc
  PUBLIC smalti_core
  PRIVATE smalti_files smalti_filter_files smalti_photo_io)

smalti_library(nuclei_demo
  SOURCES nuclei_demo.cc tissue_scene.cc
  PUBLIC smalti_nuclei_files
  PRIVATE smalti_files smalti_photo_io)
target_link_libraries(smalti_demo PUBLIC smalti_nuclei_demo)
