find_package(PkgConfig REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)

smalti_library(nuclei_files
  SOURCES cell_mask.cc job_key.cc nuclei_files.cc sample_lighting.cc tile_search.cc
          tile_store.cc tissue.cc
  PUBLIC smalti_nuclei smalti_nuclei_results
  PRIVATE smalti_files smalti_slide_io PkgConfig::isal TBB::tbb)
target_compile_definitions(smalti_nuclei_files PRIVATE SMALTI_VERSION="${PROJECT_VERSION}")
