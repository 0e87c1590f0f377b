smalti_test(saliency
  SOURCES cues_test.cc gpu_test.cc graph_test.cc object_test.cc outputs_test.cc pixels_test.cc
          slic_test.cc video_test.cc
  LINK smalti_gpu smalti_saliency smalti_simd)
