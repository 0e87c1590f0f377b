# Turns SMALTI_FILES=AUTO into ON or OFF, by a trial of the configuration that needs the libraries:
# so they are listed only where they are used. SMALTI_FILES_MISSING says why they are off.
set(SMALTI_FILES_MISSING "it was built with SMALTI_FILES=OFF")
if(SMALTI_FILES STREQUAL "AUTO")
  set(trial "${PROJECT_BINARY_DIR}/files-trial")
  file(REMOVE_RECURSE "${trial}")
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -S "${PROJECT_SOURCE_DIR}" -B "${trial}" -G "${CMAKE_GENERATOR}"
            -DSMALTI_FILES=ON -DSMALTI_TESTS=OFF "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
            "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}"
    RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE errors)
  if(failed)
    string(REGEX MATCH "CMake Error.*" SMALTI_FILES_MISSING "${errors}")
    string(REGEX MATCHALL "[^\n]*(No package|Package )[^\n]*found[^\n]*\n" packages "${log}")
    string(PREPEND SMALTI_FILES_MISSING ${packages} "")
    message(STATUS "Leaving out the file workflows:\n${SMALTI_FILES_MISSING}")
    set(SMALTI_FILES OFF)
  endif()
endif()
