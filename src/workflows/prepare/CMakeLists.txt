find_package(Eigen3 3.4 REQUIRED NO_MODULE)

smalti_library(prepare
  SOURCES assessment.cc bias_field.cc descent.cc filters.cc fixed_image.cc head_mask.cc kernels.cc
          metric.cc morphology.cc pyramid.cc registration.cc resample.cc spline.cc warp.cc
  PUBLIC smalti_core
  PRIVATE Eigen3::Eigen smalti_simd)
# These let loops that clamp or sum become vector code.
set_source_files_properties(descent.cc metric.cc pyramid.cc warp.cc
  PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-fopenmp-simd")
