# The front in bin/, every program of smalti_subcommand() in libexec/smalti/, and their manual.
get_property(programs GLOBAL PROPERTY SMALTI_PROGRAMS)
get_property(notes GLOBAL PROPERTY SMALTI_MISSING_NOTES)
set(libexec "${CMAKE_INSTALL_LIBEXECDIR}/smalti")

set_target_properties(smalti ${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS smalti RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}" COMPONENT command)
install(TARGETS ${programs} RUNTIME DESTINATION "${libexec}" COMPONENT command)
install(FILES ${notes} DESTINATION "${libexec}" COMPONENT command)
if(NOT programs OR CMAKE_CROSSCOMPILING)
  return()
endif()

# smalti_describe(NAME DESTINATION) installs the folder that NAME.py writes about the programs.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
function(smalti_describe name destination)
  list(TRANSFORM programs REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)
  add_custom_command(OUTPUT ${name}.stamp
    COMMAND "${CMAKE_COMMAND}" -E rm -rf ${name}
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/${name}.py" ${name} ${files}
    COMMAND "${CMAKE_COMMAND}" -E touch ${name}.stamp
    DEPENDS ${name}.py commands.py ${programs} VERBATIM)
  add_custom_target(smalti_${name} ALL DEPENDS ${name}.stamp)
  install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}/" DESTINATION "${destination}"
          COMPONENT command)
endfunction()

smalti_describe(manual "${CMAKE_INSTALL_MANDIR}/man1")
smalti_describe(completion "${CMAKE_INSTALL_DATADIR}")
# A wheel cannot declare the system's libraries, so its front looks for them.
if(SKBUILD)
  smalti_describe(needs "${libexec}")
endif()
