smalti_program(bench-call SOURCES call.cc
  LINK smalti_atlas smalti_attenuation smalti_filter_files smalti_nuclei_files smalti_saliency_files
       smalti_simd smalti_synthesis_files smalti_volume_io)

# What ./run bench starts or imports.
if(SMALTI_PYTHON)
  add_custom_target(bench-everything)
  add_dependencies(bench-everything
    _core _files bench-call bench-heads bench-make-slide bench-openslide programs)
endif()
