find_package(PkgConfig REQUIRED)

smalti_library(files SOURCES file_writer.cc number_pattern.cc output_file.cc PUBLIC smalti_core)

add_subdirectory(photo)
add_subdirectory(video)
add_subdirectory(volume)
