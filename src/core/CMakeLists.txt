smalti_library(core
  SOURCES box.cc eight_bits.cc execution.cc file_option.cc fork.cc forked_threads.cc geometry.cc
          huge_pages.cc image_checks.cc memory.cc option_types.cc pipeline.cc shared_library.cc
          white_level.cc
  PUBLIC fmt::fmt
  PRIVATE TBB::tbb ${CMAKE_DL_LIBS})
# Lets loops that compare floats be vectorised.
set_source_files_properties(eight_bits.cc white_level.cc
  PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
