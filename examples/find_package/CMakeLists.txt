# Uses an installed Smalti. Add -DCMAKE_PREFIX_PATH=PREFIX if it is not in /usr or /usr/local.
#   cmake -S . -B build && cmake --build build && build/smooth_photo photo.jpg smooth.png
cmake_minimum_required(VERSION 3.25)
project(smooth_photo LANGUAGES CXX)

find_package(smalti 0.1 REQUIRED COMPONENTS bilateral photo_io)

add_executable(smooth_photo smooth_photo.cc)
target_link_libraries(smooth_photo PRIVATE smalti::bilateral smalti::photo_io)
