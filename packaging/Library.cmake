# libsmalti (arrays) and libsmalti_files, for find_package(smalti). They are shared, so that a
# program that links them needs no other library's headers or CMake files.
include(CMakePackageConfigHelpers)

# smalti_bundle(FILE NAMES... [ON BUNDLE]) links the public libraries NAMES... as libFILE.so.
function(smalti_bundle file)
  cmake_parse_arguments(arg "" "ON" "" ${ARGN})
  set(bundle lib${file})
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND smalti_ OUTPUT_VARIABLE parts)
  list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${bundle} SHARED ${objects})
  # The bundle underneath comes first, so that the archives add only what it lacks.
  target_link_libraries(${bundle} PUBLIC ${arg_ON} PRIVATE ${parts})
  target_link_options(${bundle} PRIVATE LINKER:--as-needed LINKER:--no-undefined)
  target_compile_features(${bundle} INTERFACE cxx_std_20)
  set_target_properties(${bundle} PROPERTIES
    OUTPUT_NAME ${file} LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${bundle} EXPORT smalti LIBRARY COMPONENT library
          INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

  foreach(name IN LISTS arg_UNPARSED_ARGUMENTS)
    add_library(smalti_installed_${name} INTERFACE)
    target_link_libraries(smalti_installed_${name} INTERFACE ${bundle})
    set_target_properties(smalti_installed_${name} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS smalti_installed_${name} EXPORT smalti)
  endforeach()
endfunction()

smalti_bundle(smalti ${SMALTI_ARRAY_TARGETS})
if(SMALTI_FILE_TARGETS)
  smalti_bundle(smalti_files ${SMALTI_FILE_TARGETS} ON libsmalti)
endif()
install(DIRECTORY ../include/smalti TYPE INCLUDE COMPONENT library)

set(config "${CMAKE_INSTALL_LIBDIR}/cmake/smalti")
write_basic_package_version_file(smalti-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT smalti NAMESPACE smalti:: FILE smalti-targets.cmake DESTINATION "${config}"
        COMPONENT library)
install(FILES smalti-config.cmake "${CMAKE_CURRENT_BINARY_DIR}/smalti-config-version.cmake"
        DESTINATION "${config}" COMPONENT library)
