smalti_library(nuclei_scores SOURCES scores.cc PUBLIC smalti_core)
