# The direct loops that the kernel is compared with get every advantage of this machine.
add_library(smalti_direct_loops OBJECT "${PROJECT_SOURCE_DIR}/tests/synthesis/reference.cc")
target_link_libraries(smalti_direct_loops PRIVATE smalti_core smalti_test_support)
target_compile_options(smalti_direct_loops PRIVATE -O3 -march=native)

smalti_program(bench-synth SOURCES synthesis.cc vector_peak.cc
  LINK smalti_direct_loops smalti_phantom smalti_simd smalti_synthesis smalti_test_support)
target_include_directories(bench-synth PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")

add_subdirectory(gpu)
add_subdirectory(nuclei)
if(SMALTI_FILES)
  add_subdirectory(atlas)
  add_subdirectory(slide)
  add_subdirectory(speed)
endif()
add_subdirectory("${PROJECT_SOURCE_DIR}/training/depth" "${PROJECT_BINARY_DIR}/training/depth")
