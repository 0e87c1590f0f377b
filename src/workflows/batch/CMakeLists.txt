find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

smalti_library(batch
  SOURCES batch.cc conflicts.cc job_file.cc journal.cc plan.cc process.cc program.cc table.cc
          templates.cc
  PUBLIC smalti_record
  PRIVATE smalti_csv nlohmann_json::nlohmann_json PkgConfig::glib PkgConfig::toml)
# Its time goes to the programs that it starts.
target_compile_options(smalti_batch PRIVATE -O1)
