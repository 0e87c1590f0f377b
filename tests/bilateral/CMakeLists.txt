smalti_test(bilateral
  SOURCES direct_test.cc histogram_test.cc interface_test.cc reference.cc
  LINK smalti_bilateral smalti_gpu smalti_simd_bytes)
# The tests' own code is not worth the time that optimising it takes.
set_source_files_properties(direct_test.cc histogram_test.cc interface_test.cc
                            PROPERTIES COMPILE_OPTIONS -O1)
