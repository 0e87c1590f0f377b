# The .deb. dpkg-shlibdeps finds what the programs link; what they load as they run is listed here.
set(loaded fonts-dejavu-core)
foreach(library libavcodec libavformat libavutil libswscale)
  string(REGEX MATCH "^[0-9]+" major "${ffmpeg_${library}_VERSION}")
  list(APPEND loaded ${library}${major})
endforeach()
if(SMALTI_OPENCL_HEADERS)
  list(APPEND loaded "ocl-icd-libopencl1 | libopencl1")
endif()
list(JOIN loaded ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# GPU drivers are the user's choice, and NVIDIA's are not in Debian's main archive.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, libcuda1, libnvrtc12, opencl-icd, openmpi-bin")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Smalti maintainers" CACHE STRING "The .deb's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "CT synthesis, saliency, depth filters and nuclei detection")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"The smalti command, and the C++ library with its headers and CMake files.
The medical parts are for research, not diagnosis.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
