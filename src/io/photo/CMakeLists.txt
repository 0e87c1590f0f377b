pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libjpeg libtiff-4>=4.5)
pkg_check_modules(lcms REQUIRED IMPORTED_TARGET lcms2)
pkg_check_modules(vips REQUIRED IMPORTED_TARGET vips-cpp)

smalti_library(photo_io
  SOURCES colour_profile.cc decode.cc display.cc formats.cc jpeg_check.cc libvips.cc memory_gate.cc
          panel_sheet.cc pfm.cc photo_folder.cc read_photo.cc tiff_file.cc write_photo.cc
          write_tiff.cc
  PUBLIC smalti_core
  PRIVATE smalti_files smalti_png PkgConfig::codecs PkgConfig::lcms PkgConfig::vips)
