# smalti_embed(TARGET FILES...) lets TARGET's code write `#include "NAME.inc"` for a file's text as
# a string literal.
function(smalti_embed target)
  foreach(file IN LISTS ARGN)
    get_filename_component(name "${file}" NAME)
    file(READ "${file}" text)
    file(CONFIGURE OUTPUT "embedded/${name}.inc" CONTENT "R\"smalti(@text@)smalti\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  endforeach()
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
endfunction()
