find_package(EXPAT REQUIRED)
find_package(JPEG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
pkg_check_modules(openslide REQUIRED IMPORTED_TARGET openslide)

smalti_library(slide_io
  SOURCES coded_level.cc dicom_header.cc dicom_slide.cc jpeg2000_tile.cc jpeg_tile.cc layer.cc
          plain_slide.cc slide.cc tiff_description.cc tiff_file.cc tiff_level.cc tiff_slide.cc
          vendor_slide.cc window_reader.cc
  PUBLIC smalti_core
  PRIVATE smalti_dicom smalti_jpeg2000 smalti_photo_io EXPAT::EXPAT JPEG::JPEG PkgConfig::openslide
          TIFF::TIFF)
