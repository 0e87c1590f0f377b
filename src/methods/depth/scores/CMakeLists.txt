smalti_library(depth_scores SOURCES render.cc scores.cc PUBLIC smalti_core)
