smalti_library(saliency_scores
  SOURCES distances.cc measures.cc scores.cc weighted_f.cc
  PUBLIC smalti_core
  PRIVATE smalti_simd)
