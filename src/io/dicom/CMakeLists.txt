pkg_check_modules(charls REQUIRED IMPORTED_TARGET charls)
find_path(GDCM_JPEG_INCLUDE_DIR gdcmjpeg/16/jpeglib.h PATH_SUFFIXES gdcm-3.0 REQUIRED)

# The parser, which slides use too.
smalti_library(dicom
  SOURCES data_set.cc fragments.cc reader.cc
  PUBLIC smalti_files
  PRIVATE ZLIB::ZLIB)

smalti_library(dicom_series
  SOURCES choice.cc codecs.cc ct_file.cc geometry.cc image.cc pixels.cc series.cc series_output.cc
          stacks.cc
  PUBLIC smalti_dicom
  PRIVATE smalti_jpeg2000 PkgConfig::charls)
# Lets the compiler vectorise the test for padding.
set_source_files_properties(pixels.cc PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
set_source_files_properties(ct_file.cc PROPERTIES COMPILE_DEFINITIONS SMALTI_VERSION="${PROJECT_VERSION}")

foreach(bits 8 12 16)
  find_library(GDCM_JPEG${bits}_LIBRARY gdcmjpeg${bits} REQUIRED)
  add_library(smalti_jpeg${bits} OBJECT jpeg.cc)
  target_include_directories(smalti_jpeg${bits} SYSTEM PRIVATE "${GDCM_JPEG_INCLUDE_DIR}/gdcmjpeg/${bits}")
  target_link_libraries(smalti_jpeg${bits} PRIVATE smalti_core smalti_settings)
  target_sources(smalti_dicom_series PRIVATE $<TARGET_OBJECTS:smalti_jpeg${bits}>)
  target_link_libraries(smalti_dicom_series PRIVATE ${GDCM_JPEG${bits}_LIBRARY})
endforeach()
