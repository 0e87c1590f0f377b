# The byte kernel alone gains from more instruction sets, so the others are not built for them.
add_library(smalti_bilateral_bytes OBJECT byte_filter.cc)
target_link_libraries(smalti_bilateral_bytes PRIVATE smalti_core smalti_settings smalti_simd_bytes)

smalti_library(bilateral
  SOURCES bilateral.cc byte_plan.cc direct.cc float_filter.cc gpu/direct.cc histogram.cc
          histogram_kernel.cc options.cc raster.cc settings.cc short_gaussian.cc weights.cc
          $<TARGET_OBJECTS:smalti_bilateral_bytes>
  PUBLIC smalti_core
  PRIVATE smalti_gpu smalti_simd)
smalti_embed(smalti_bilateral gpu/direct.cl gpu/prepare.cl)
