pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
# Debian's own CMake files for nifticlib name paths that its packages do not install.
find_path(NIFTI2_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI2_LIBRARY nifti2 REQUIRED)

smalti_library(volume_io
  SOURCES byte_reader.cc layout.cc metaimage.cc nifti_read.cc nifti_write.cc nrrd.cc
          read_voxels.cc volume_file.cc write_voxels.cc
  PUBLIC smalti_core
  PRIVATE smalti_dicom_series smalti_files smalti_gzip PkgConfig::isal ${NIFTI2_LIBRARY})
target_include_directories(smalti_volume_io SYSTEM PRIVATE ${NIFTI2_INCLUDE_DIR})
smalti_use_itk(smalti_volume_io ITKNrrdIO)
