find_package(Eigen3 3.4 REQUIRED NO_MODULE)

smalti_library(prepare
  SOURCES assessment.cc bias_field.cc descent.cc filters.cc fixed_image.cc head_mask.cc metric.cc
          morphology.cc pyramid.cc registration.cc resample.cc spline.cc warp.cc
  PUBLIC smalti_core
  PRIVATE Eigen3::Eigen)
# These let loops that clamp, and the blur's blocks, become vector code.
set_source_files_properties(filters.cc resample.cc
  PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-fopenmp-simd")
