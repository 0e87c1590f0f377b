find_package(ZLIB REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

smalti_library(record
  SOURCES batch_link.cc checksum.cc job_inputs.cc journal_lines.cc record_file.cc record_room.cc
  PUBLIC smalti_files
  PRIVATE smalti_gzip ZLIB::ZLIB)
target_include_directories(smalti_record SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
