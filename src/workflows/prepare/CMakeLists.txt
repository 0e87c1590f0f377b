smalti_library(prepare SOURCES resample.cc PUBLIC smalti_core)
