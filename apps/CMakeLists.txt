get_property(lacks GLOBAL PROPERTY "SMALTI_LACKS_${CMAKE_CURRENT_SOURCE_DIR}")
if(lacks)
  smalti_stand_in(smalti_command "${lacks}" smalti_record)
else()
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)

  smalti_library(command SOURCES command.cc description.cc progress_bar.cc recorder.cc
    PUBLIC smalti_core nlohmann_json::nlohmann_json
    PRIVATE smalti_gpu smalti_record CLI11::CLI11)
  target_include_directories(smalti_command PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_definitions(smalti_command PRIVATE SMALTI_VERSION="${PROJECT_VERSION}")
endif()

include(GNUInstallDirs)
file(RELATIVE_PATH libexec "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBEXECDIR}/smalti")
smalti_program(smalti SOURCES smalti.cc LINK ${CMAKE_DL_LIBS})
target_compile_definitions(smalti
  PRIVATE SMALTI_LIBEXEC="${libexec}" SMALTI_VERSION="${PROJECT_VERSION}")
add_custom_target(programs DEPENDS smalti)

# smalti_subcommand(NAME SOURCE LIBRARY...) makes bin/smalti-NAME, which the front starts. There is
# one program a job, so that none pays for starting another's libraries. In place of one
# that cannot be built, it leaves the front a note of the missing packages.
function(smalti_subcommand name source)
  smalti_program(smalti-${name} SOURCES ${source} LINK smalti_command ${ARGN})
  smalti_lacks(lacks smalti-${name})
  if(lacks)
    list(JOIN lacks " " packages)
    message(STATUS "Leaving out smalti-${name}, which needs ${packages}")
    set(note "${PROJECT_BINARY_DIR}/bin/smalti-${name}.missing")
    file(WRITE "${note}" "${packages}\n")
    set_property(GLOBAL APPEND PROPERTY SMALTI_MISSING_NOTES "${note}")
  else()
    add_dependencies(programs smalti-${name})
    set_property(GLOBAL APPEND PROPERTY SMALTI_PROGRAMS smalti-${name})
  endif()
endfunction()

smalti_subcommand(demo demo.cc smalti_demo)
smalti_subcommand(devices devices.cc smalti_gpu)
add_subdirectory(batch)
add_subdirectory(depth)
add_subdirectory(nuclei)
add_subdirectory(saliency)
add_subdirectory(synthesis)
add_subdirectory(view)
