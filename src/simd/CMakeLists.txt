# A target links one of these two. Instruction sets without a fixed vector size cannot hold vectors
# in arrays, and the others that are left out add nothing that the kernels use.
set(unused HWY_SSSE3|HWY_SSE4|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_NEON|HWY_NEON_BF16|HWY_ALL_SVE|HWY_RVV)

# Kernels are built for SSE2, AVX2 and AVX-512, or for NEON.
add_library(smalti_simd INTERFACE)
target_link_libraries(smalti_simd INTERFACE hwy::hwy)
target_compile_definitions(smalti_simd INTERFACE "HWY_DISABLED_TARGETS=(${unused}|HWY_AVX3_DL)")

# The same, and for AVX-512 with byte permutes and integer dot products (VBMI and VNNI).
add_library(smalti_simd_bytes INTERFACE)
target_link_libraries(smalti_simd_bytes INTERFACE hwy::hwy)
target_compile_definitions(smalti_simd_bytes INTERFACE
  "HWY_DISABLED_TARGETS=(${unused})" HWY_WANT_AVX3_DL)
