# Builds Smalti's array library with this project.
#   cmake -S . -B build -DSMALTI_URL=URL && cmake --build build && build/smooth
cmake_minimum_required(VERSION 3.25)
# Smalti is compiled with this project's build type, and is slow without one.
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(smooth LANGUAGES CXX)

set(SMALTI_URL "" CACHE STRING "Smalti's git repository")
set(SMALTI_TAG main CACHE STRING "A branch, tag or commit of it")
set(SMALTI_FILES OFF)

include(FetchContent)
FetchContent_Declare(smalti GIT_REPOSITORY "${SMALTI_URL}" GIT_TAG "${SMALTI_TAG}")
FetchContent_MakeAvailable(smalti)

add_executable(smooth smooth.cc)
target_link_libraries(smooth PRIVATE smalti::bilateral)
