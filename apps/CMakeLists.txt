find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

smalti_library(command SOURCES command.cc description.cc progress_bar.cc
  PUBLIC smalti_core nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11)
target_include_directories(smalti_command PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(smalti_command PRIVATE SMALTI_VERSION="${PROJECT_VERSION}")

smalti_program(smalti SOURCES smalti.cc)
target_compile_definitions(smalti PRIVATE SMALTI_VERSION="${PROJECT_VERSION}")
add_custom_target(programs DEPENDS smalti)

# smalti_subcommand(NAME SOURCE LIBRARY...) makes bin/smalti-NAME, which the front starts. There is
# one program a job, so that none pays for starting another's libraries.
function(smalti_subcommand name source)
  smalti_program(smalti-${name} SOURCES ${source} LINK smalti_command ${ARGN})
  add_dependencies(programs smalti-${name})
endfunction()

smalti_subcommand(demo demo.cc smalti_demo)
smalti_subcommand(devices devices.cc smalti_gpu)
add_subdirectory(depth)
add_subdirectory(nuclei)
add_subdirectory(saliency)
add_subdirectory(synthesis)
add_subdirectory(view)
