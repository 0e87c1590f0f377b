# Provides hwy::hwy, version 1.2 or later: the system's copy, else Debian 13's source package,
# else the upstream release. Debian 12's own 1.0.3 is too old.
find_package(hwy 1.2 CONFIG QUIET)
if(hwy_FOUND)
  return()
endif()

set(highway_source "${PROJECT_SOURCE_DIR}/build/deps/highway")
if(NOT EXISTS "${highway_source}" AND EXISTS /etc/debian_version)
  message(STATUS "Fetching Highway's source package")
  execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/fetch-debian-source" trixie highway
                          "${highway_source}")
endif()

include(FetchContent)
if(EXISTS "${highway_source}")
  set(FETCHCONTENT_SOURCE_DIR_HIGHWAY "${highway_source}")
endif()
FetchContent_Declare(highway GIT_REPOSITORY https://github.com/google/highway.git GIT_TAG 1.2.0)
FetchContent_Populate(highway)

foreach(part CONTRIB EXAMPLES INSTALL TESTS)
  set(HWY_ENABLE_${part} OFF CACHE BOOL "")
endforeach()
set(HWY_FORCE_STATIC_LIBS ON CACHE BOOL "")
add_subdirectory("${highway_SOURCE_DIR}" "${highway_BINARY_DIR}" EXCLUDE_FROM_ALL SYSTEM)
if(NOT TARGET hwy::hwy)
  add_library(hwy::hwy ALIAS hwy)
endif()
