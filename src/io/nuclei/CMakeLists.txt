find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)

smalti_library(nuclei_io
  SOURCES csv_reader.cc database.cc database_reader.cc database_writer.cc packed_rtree.cc
          region.cc region_file.cc text_writers.cc
  PUBLIC smalti_core smalti_csv
  PRIVATE smalti_gzip nlohmann_json::nlohmann_json SQLite::SQLite3 ZLIB::ZLIB)
# A fused multiply-add could move a last digit from one processor to another.
target_compile_options(smalti_nuclei_io PRIVATE -ffp-contract=off)
