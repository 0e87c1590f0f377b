smalti_library(core
  SOURCES box.cc execution.cc file_option.cc fork.cc forked_threads.cc geometry.cc
          image_checks.cc memory.cc option_types.cc pipeline.cc shared_library.cc white_level.cc
  PUBLIC fmt::fmt
  PRIVATE TBB::tbb ${CMAKE_DL_LIBS})
