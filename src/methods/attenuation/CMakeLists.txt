smalti_library(attenuation SOURCES attenuation.cc PUBLIC smalti_core)
# Lets the compiler vectorise the choice of line.
target_compile_options(smalti_attenuation PRIVATE -fno-trapping-math)
