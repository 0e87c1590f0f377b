smalti_test(scores SOURCES scores_test.cc LINK smalti_synthesis_scores)
