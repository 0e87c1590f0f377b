smalti_test(saliency_scores
  SOURCES reference.cc scores_test.cc
  LINK smalti_saliency_scores smalti_simd)
