smalti_library(nuclei_section SOURCES section.cc PUBLIC smalti_core)
target_include_directories(smalti_nuclei_section PUBLIC "${PROJECT_SOURCE_DIR}/tests")

set(sources competition_test.cc detect_test.cc gpu_test.cc kernels_test.cc)
smalti_test(nuclei SOURCES ${sources}
  LINK smalti_nuclei_section smalti_birth_map smalti_gpu smalti_nuclei smalti_simd_bytes)
# The tests' own code is not worth the time that optimising it takes.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O1)
