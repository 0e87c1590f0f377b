find_package(PkgConfig REQUIRED)
pkg_check_modules(lcms REQUIRED IMPORTED_TARGET lcms2)
pkg_check_modules(tiff REQUIRED IMPORTED_TARGET libtiff-4)
pkg_check_modules(vips REQUIRED IMPORTED_TARGET vips-cpp)

smalti_test(photo
  SOURCES colour_test.cc jpeg_test.cc memory_gate_test.cc photo_file_test.cc tiff_test.cc
  LINK smalti_photo_io PkgConfig::lcms PkgConfig::tiff PkgConfig::vips)
