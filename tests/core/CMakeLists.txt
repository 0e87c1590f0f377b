smalti_test(core
  SOURCES execution_test.cc geometry_test.cc options_test.cc pipeline_test.cc white_level_test.cc
  LINK smalti_core)
