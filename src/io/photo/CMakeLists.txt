find_package(ZLIB REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(lcms REQUIRED IMPORTED_TARGET lcms2)
pkg_check_modules(vips REQUIRED IMPORTED_TARGET vips-cpp)

smalti_library(photo_io
  SOURCES colour_profile.cc decode.cc display.cc formats.cc libvips.cc panel_sheet.cc pfm.cc
          photo_folder.cc png_writer.cc read_photo.cc write_photo.cc
  PUBLIC smalti_core
  PRIVATE smalti_files PkgConfig::isal PkgConfig::lcms PkgConfig::vips ZLIB::ZLIB)
