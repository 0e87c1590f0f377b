smalti_library(core
  SOURCES box.cc execution.cc geometry.cc image_checks.cc memory.cc option_types.cc
  PUBLIC fmt::fmt
  PRIVATE TBB::tbb)
