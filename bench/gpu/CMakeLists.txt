smalti_program(gpu-check
  SOURCES main.cc depth.cc nuclei.cc saliency.cc synthesis.cc
  LINK smalti_gpu smalti_test_support
       smalti_bilateral smalti_depth
       smalti_nuclei smalti_nuclei_section
       smalti_saliency
       smalti_phantom smalti_synthesis)
