smalti_library(synthesis_scores SOURCES scores.cc PUBLIC smalti_core)
