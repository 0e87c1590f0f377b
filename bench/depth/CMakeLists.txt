# What the scripts here load. Unlike the Python package, it can be held to one instruction set.
add_library(smalti_depth_bench MODULE bridge.cc)
target_link_libraries(smalti_depth_bench PRIVATE smalti_depth smalti_settings smalti_simd)
set_target_properties(smalti_depth_bench PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

add_subdirectory("${PROJECT_SOURCE_DIR}/training/depth" "${PROJECT_BINARY_DIR}/training/depth")
