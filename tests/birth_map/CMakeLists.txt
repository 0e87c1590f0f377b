smalti_test(birth_map
  SOURCES birth_map_test.cc layers_test.cc marks_test.cc
  LINK smalti_birth_map smalti_simd_bytes)
target_compile_definitions(birth_map_test PRIVATE "SAMPLE_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
