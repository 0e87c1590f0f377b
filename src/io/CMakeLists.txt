find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)

smalti_library(files
  SOURCES file_writer.cc folder_swap.cc number_pattern.cc output_file.cc packet.cc
          series_choice.cc source_file.cc work_files.cc
  PUBLIC smalti_core)
smalti_library(csv SOURCES csv_table.cc text_file.cc PUBLIC smalti_core PRIVATE ZLIB::ZLIB)
smalti_library(png SOURCES png_encoder.cc PUBLIC smalti_core PRIVATE PkgConfig::isal ZLIB::ZLIB)

pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
smalti_library(gzip SOURCES gzip_writer.cc PUBLIC smalti_files PRIVATE PkgConfig::isal ZLIB::ZLIB)

pkg_check_modules(openjpeg REQUIRED IMPORTED_TARGET libopenjp2)
add_library(smalti_jpeg2000 INTERFACE)
target_link_libraries(smalti_jpeg2000 INTERFACE PkgConfig::openjpeg)

smalti_add_folder(dicom)
smalti_add_folder(nuclei)
smalti_add_folder(photo)
smalti_add_folder(record)
smalti_add_folder(slide)
smalti_add_folder(video)
smalti_add_folder(volume)
