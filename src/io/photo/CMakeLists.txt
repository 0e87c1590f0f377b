pkg_check_modules(vips REQUIRED IMPORTED_TARGET vips-cpp)

smalti_library(photo_io
  SOURCES panel_sheet.cc
  PUBLIC smalti_core
  PRIVATE smalti_files PkgConfig::vips)
