# How the project declares its libraries, programs and tests.

add_library(smalti_settings INTERFACE)
target_include_directories(smalti_settings INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_compile_options(smalti_settings INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-math-errno)

# smalti_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) makes smalti_NAME.
function(smalti_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(smalti_${name} STATIC ${arg_SOURCES})
  target_include_directories(smalti_${name} PUBLIC "${PROJECT_SOURCE_DIR}/include")
  target_compile_features(smalti_${name} PUBLIC cxx_std_20)
  target_link_libraries(smalti_${name} PUBLIC ${arg_PUBLIC} PRIVATE smalti_settings ${arg_PRIVATE})
endfunction()

# smalti_program(NAME SOURCES ... LINK ...) makes bin/NAME.
function(smalti_program name)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE smalti_settings ${arg_LINK})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()

# smalti_test(NAME SOURCES ... LINK ...) makes tests/NAME_test, whose cases get the label NAME.
function(smalti_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE smalti_settings smalti_test_support GTest::gmock_main
                                             ${arg_LINK})
  # Optimising tests further takes longer than it saves.
  target_compile_options(${name}_test PRIVATE -O1)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                "${PROJECT_BINARY_DIR}/tests")
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES LABELS ${name} TIMEOUT 600)
endfunction()
