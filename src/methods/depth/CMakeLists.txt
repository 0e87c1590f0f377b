smalti_library(depth
  SOURCES alignment.cc cliffs.cc damage.cc enlarge.cc fill.cc filter.cc fixed_point.cc
          gpu/kernels.cc gpu/program.cc hypothesis.cc kernels.cc network.cc noise.cc options.cc
          planes.cc rows.cc smooth.cc weights.cc workers.cc
  PUBLIC smalti_core
  PRIVATE smalti_gpu smalti_simd)
smalti_embed(smalti_depth gpu/hypothesis.cl gpu/network.cl gpu/samples.cl gpu/smooth.cl)
