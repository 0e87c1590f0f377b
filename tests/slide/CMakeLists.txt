find_package(JPEG REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(openjpeg REQUIRED IMPORTED_TARGET libopenjp2)

smalti_library(slide_generator
  SOURCES dicom_writer.cc generated_tissue.cc tiff_writer.cc tile_coding.cc
  PUBLIC smalti_core
  PRIVATE smalti_nuclei_section JPEG::JPEG PkgConfig::openjpeg TIFF::TIFF ZLIB::ZLIB)
target_include_directories(smalti_slide_generator PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")

smalti_test(slide
  SOURCES job_test.cc reading_test.cc resume_test.cc
  LINK smalti_files smalti_nuclei_files smalti_photo_io smalti_slide_generator smalti_slide_io)
# The time goes to the libraries, and the matchers are slow to optimise.
target_compile_options(slide_test PRIVATE -O0)
