# What `cmake --install`, the wheel and the .deb hold. The component `command` is in all three.
include(GNUInstallDirs)

# A wheel's folders for scripts and for data become bin/ and the root of the environment.
if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR "${SKBUILD_SCRIPTS_DIR}")
  set(CMAKE_INSTALL_LIBEXECDIR "${SKBUILD_DATA_DIR}/libexec")
  set(CMAKE_INSTALL_DATADIR "${SKBUILD_DATA_DIR}/share")
  set(CMAKE_INSTALL_DOCDIR "${CMAKE_INSTALL_DATADIR}/doc/smalti")
  set(CMAKE_INSTALL_MANDIR "${CMAKE_INSTALL_DATADIR}/man")
else()
  include(Library.cmake)
  install(DIRECTORY ../docs DESTINATION "${CMAKE_INSTALL_DOCDIR}" COMPONENT docs)
  install(FILES ../README.md DESTINATION "${CMAKE_INSTALL_DOCDIR}" COMPONENT docs)
endif()
install(FILES copyright ../LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" COMPONENT command)

if(SMALTI_FILES)
  include(Command.cmake)
endif()
if(SMALTI_FILES AND NOT SMALTI_FILES STREQUAL "AUTO" AND PROJECT_IS_TOP_LEVEL)
  include(Debian.cmake)
endif()
