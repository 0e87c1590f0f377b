# bilateral_speed.py loads this, to time the C++ functions and to choose their instruction set.
add_library(bench-bilateral MODULE timer.cc)
target_link_libraries(bench-bilateral PRIVATE smalti_bilateral smalti_settings smalti_simd_bytes)
set_target_properties(bench-bilateral PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
