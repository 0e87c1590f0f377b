# What fit.py loads. It runs only where it is built.
add_library(smalti_depth_training MODULE EXCLUDE_FROM_ALL bridge.cc gradient.cc)
target_link_libraries(smalti_depth_training PRIVATE smalti_depth smalti_settings)
target_compile_options(smalti_depth_training PRIVATE -O3 -march=native -Wno-psabi)
set_target_properties(smalti_depth_training PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
