find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(vips REQUIRED IMPORTED_TARGET vips-cpp)

smalti_test(files SOURCES output_file_test.cc LINK smalti_files)
smalti_test(photo_io SOURCES panel_sheet_test.cc LINK smalti_photo_io PkgConfig::vips)
smalti_test(volume_io
  SOURCES dicom_test.cc nifti_test.cc real_volumes_test.cc text_header_test.cc volume_file_test.cc
  LINK smalti_volume_io ZLIB::ZLIB)
set_source_files_properties(dicom_test.cc PROPERTIES
  COMPILE_DEFINITIONS SMALTI_DICOM_FILES="${CMAKE_CURRENT_SOURCE_DIR}/dicom/")
