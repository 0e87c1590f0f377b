find_package(Eigen3 3.4 REQUIRED NO_MODULE)

smalti_library(prepare
  SOURCES bias_field.cc filters.cc head_mask.cc morphology.cc resample.cc spline.cc
  PUBLIC smalti_core
  PRIVATE Eigen3::Eigen)
