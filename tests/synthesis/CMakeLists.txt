add_library(smalti_synthesis_reference STATIC reference.cc)
target_link_libraries(smalti_synthesis_reference PUBLIC smalti_core smalti_test_support
                                                 PRIVATE smalti_settings)
smalti_test(synthesis
  SOURCES gpu_test.cc input_test.cc kernel_test.cc
  LINK smalti_synthesis smalti_synthesis_reference smalti_gpu smalti_simd)
