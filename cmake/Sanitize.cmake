# The `sanitize` preset: AddressSanitizer and UndefinedBehaviorSanitizer, with Clang. Compiling takes
# longer than the tests do, so the rest of this file is there to shorten it.

set(sanitizers -fsanitize=address,undefined,float-cast-overflow,vptr)
add_compile_options(${sanitizers} -fno-sanitize-recover=all -O1 -gline-tables-only -w)
add_link_options(${sanitizers})
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# With checks in every operation, a kernel that must be inlined whole takes minutes.
add_compile_definitions(always_inline=unused)

# One set of precompiled headers serves every target, whatever its options.
file(CONFIGURE OUTPUT common_headers.cc CONTENT "")
add_library(common_headers OBJECT "${PROJECT_BINARY_DIR}/common_headers.cc")
target_precompile_headers(common_headers PRIVATE <algorithm> <atomic> <chrono> <cmath> <filesystem>
  <fstream> <functional> <map> <mutex> <numeric> <optional> <random> <set> <span> <thread> <variant>
  <vector> <fmt/format.h> <fmt/ranges.h> <gmock/gmock.h>)
target_link_libraries(common_headers PRIVATE fmt::fmt)

function(smalti_compile_quickly folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "^smalti_|_test$")
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "STATIC_LIBRARY|EXECUTABLE")
      target_precompile_headers(${target} REUSE_FROM common_headers)
      target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-validate-pch")
    endif()
  endforeach()
  file(GLOB tests "${folder}/*_test.cc")
  set_property(SOURCE ${tests} DIRECTORY "${folder}" APPEND PROPERTY COMPILE_OPTIONS -O0)
  get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    smalti_compile_quickly("${inner}")
  endforeach()
endfunction()
cmake_language(DEFER CALL smalti_compile_quickly "${PROJECT_SOURCE_DIR}")
