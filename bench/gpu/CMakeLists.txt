smalti_program(gpu-check
  SOURCES main.cc depth.cc nuclei.cc saliency.cc synthesis.cc
  LINK smalti_gpu smalti_test_support
       smalti_bilateral smalti_depth
       smalti_nuclei smalti_nuclei_section
       smalti_saliency
       smalti_phantom smalti_synthesis)
target_include_directories(gpu-check PRIVATE "${PROJECT_SOURCE_DIR}/bench")

# One folder with all that a bare machine lacks. Debian has no static TBB.
set_target_properties(gpu-check PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON
                                           BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS gpu-check DESTINATION . COMPONENT gpu-check EXCLUDE_FROM_ALL)
foreach(library fmt::fmt TBB::tbb)
  get_target_property(type ${library} TYPE)
  if(type STREQUAL SHARED_LIBRARY)
    install(IMPORTED_RUNTIME_ARTIFACTS ${library} DESTINATION . COMPONENT gpu-check EXCLUDE_FROM_ALL)
  endif()
endforeach()
