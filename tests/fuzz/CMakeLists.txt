# A project of its own, for Clang: the parsers' sources alone, with libFuzzer and the sanitizers.
# .ci/fuzz builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(smalti_fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(root "${PROJECT_SOURCE_DIR}/../..")

find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET
  charls expat fmt libisal libjpeg libopenjp2 libtiff-4 tomlplusplus zlib)
pkg_check_modules(glib REQUIRED glib-2.0)
find_library(NRRD_LIBRARY NAMES ITKNrrdIO-5.2 ITKNrrdIO-5.4 REQUIRED)
find_path(NRRD_INCLUDE_DIR NrrdIO.h PATH_SUFFIXES ITK-5.2 ITK-5.4 REQUIRED)
find_path(NIFTI2_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_path(GDCM_JPEG_INCLUDE_DIR gdcmjpeg/16/jpeglib.h PATH_SUFFIXES gdcm-3.0 REQUIRED)

# What the parsers never call is dropped, and so needs none of its own dependencies.
set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow)
add_compile_options(${sanitizers} -fno-sanitize-recover=all -fno-sanitize=vptr,function
                    -w -gline-tables-only -ffunction-sections -fdata-sections)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers} LINKER:--gc-sections,-z,start-stop-gc)
include_directories("${root}/include" "${root}/src")
set_source_files_properties("${root}/src/io/volume/nrrd.cc" PROPERTIES
                            INCLUDE_DIRECTORIES ${NRRD_INCLUDE_DIR})
set_source_files_properties("${root}/src/workflows/batch/templates.cc" PROPERTIES
                            INCLUDE_DIRECTORIES "${glib_INCLUDE_DIRS}")
include_directories(SYSTEM ${NIFTI2_INCLUDE_DIR})

add_executable(fuzz fuzz.cc stand_ins.cc)
target_link_libraries(fuzz PRIVATE PkgConfig::libraries ${glib_LIBRARIES} ${NRRD_LIBRARY} nifti2)
target_precompile_headers(fuzz PRIVATE <algorithm> <cmath> <filesystem> <fstream> <functional>
  <map> <mutex> <numeric> <optional> <set> <span> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)
target_compile_options(fuzz PRIVATE -fpch-instantiate-templates)

function(sources folder)
  list(TRANSFORM ARGN REPLACE "(.+)" "${root}/src/${folder}/\\1.cc")
  target_sources(fuzz PRIVATE ${ARGN})
endfunction()
sources(core file_option geometry huge_pages image_checks option_types shared_library white_level)
sources(io csv_table file_writer number_pattern series_choice source_file text_file work_files)
sources(io/dicom choice codecs data_set fragments geometry image pixels reader series stacks)
sources(io/nuclei csv_reader region region_file)
sources(io/photo formats jpeg_check pfm)
sources(io/slide coded_level dicom_header dicom_slide jpeg2000_tile jpeg_tile slide
                 tiff_description tiff_file tiff_level tiff_slide)
sources(io/video byte_stream demuxer ffmpeg ffmpeg_log file_ending)
sources(io/volume byte_reader layout metaimage nifti_read nifti_write nrrd read_voxels volume_file)
sources(methods bilateral/options synthesis/options)
sources(workflows/batch job_file templates)
sources(workflows cluster/file_identity depth/file_options nuclei/tile_store saliency/options)

foreach(bits 8 12 16)
  add_library(jpeg${bits} OBJECT "${root}/src/io/dicom/jpeg.cc")
  target_include_directories(jpeg${bits} SYSTEM PRIVATE "${GDCM_JPEG_INCLUDE_DIR}/gdcmjpeg/${bits}")
  target_link_libraries(fuzz PRIVATE jpeg${bits} gdcmjpeg${bits})
endforeach()
