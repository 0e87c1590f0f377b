add_library(smalti_simd INTERFACE)
target_link_libraries(smalti_simd INTERFACE hwy::hwy)
# Float kernels are built for SSE2, AVX2 and AVX-512, or for NEON. The targets in between add
# nothing that they use, and those without a fixed vector size cannot hold vectors in arrays.
target_compile_definitions(smalti_simd INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_ALL_SVE|HWY_RVV)")
