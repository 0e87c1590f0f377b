find_package(PkgConfig REQUIRED)
pkg_check_modules(vips REQUIRED IMPORTED_TARGET vips-cpp)

smalti_program(bench-photo SOURCES photo_files.cc
  LINK smalti_photo_io smalti_saliency PkgConfig::vips)
