smalti_library(phantom SOURCES anatomy.cc phantom.cc PUBLIC smalti_core)
