# weights.bin becomes a string literal, so that the library needs no file at run time.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS weights.bin)
file(SHA256 "${CMAKE_CURRENT_SOURCE_DIR}/weights.bin" digest)
file(READ weights.bin digits HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
file(CONFIGURE OUTPUT weights_file.inc @ONLY CONTENT [[
constexpr char kWeightsFile[] = "@escaped@";
constexpr char kWeightsDigest[] = "@digest@";
]])

smalti_library(birth_map
  SOURCES birth_map.cc convolve.cc marks.cc network.cc weights.cc
  PUBLIC smalti_core
  PRIVATE smalti_simd_bytes)
target_include_directories(smalti_birth_map PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
