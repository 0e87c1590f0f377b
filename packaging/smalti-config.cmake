# Each component of find_package(smalti) is a target's name, without smalti::.
include("${CMAKE_CURRENT_LIST_DIR}/smalti-targets.cmake")

foreach(_smalti_name IN LISTS smalti_FIND_COMPONENTS)
  set(smalti_${_smalti_name}_FOUND FALSE)
  if(TARGET smalti::${_smalti_name})
    set(smalti_${_smalti_name}_FOUND TRUE)
  elseif(smalti_FIND_REQUIRED_${_smalti_name})
    set(smalti_FOUND FALSE)
    set(smalti_NOT_FOUND_MESSAGE "This build of Smalti has no smalti::${_smalti_name}")
  endif()
endforeach()
unset(_smalti_name)
