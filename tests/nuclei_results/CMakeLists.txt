find_package(ZLIB REQUIRED)

smalti_test(nuclei_results
  SOURCES region_test.cc results_test.cc scores_test.cc
  LINK smalti_gzip smalti_nuclei_results smalti_photo_io ZLIB::ZLIB)
