smalti_program(bench-saliency SOURCES timer.cc LINK smalti_saliency smalti_simd)
