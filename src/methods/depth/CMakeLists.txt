smalti_library(depth
  SOURCES alignment.cc cliffs.cc damage.cc enlarge.cc fill.cc filter.cc fixed_point.cc
          hypothesis.cc network.cc noise.cc options.cc rows.cc smooth.cc weights.cc workers.cc
  PUBLIC smalti_core
  PRIVATE smalti_simd)
