smalti_library(core
  SOURCES box.cc execution.cc geometry.cc image_checks.cc memory.cc option_types.cc
  PUBLIC fmt::fmt-header-only
  PRIVATE TBB::tbb)
