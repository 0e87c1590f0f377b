find_package(GTest REQUIRED)
include(GoogleTest)

add_library(smalti_test_support INTERFACE)
target_include_directories(smalti_test_support INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(smalti_test_support
  INTERFACE SMALTI_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")

add_subdirectory(core)
add_subdirectory(synthesis)
add_subdirectory(scores)
if(SMALTI_FILES)
  add_subdirectory(io)
  add_subdirectory(prepare)
endif()
