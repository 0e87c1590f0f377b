smalti_library(nuclei
  SOURCES bhattacharyya.cc blobs.cc candidate.cc competition.cc detector.cc ellipse.cc exposure.cc
          learned_model.cc lighting.cc nuclei.cc process.cc published_model.cc resampler.cc
          resampler_kernels.cc stain.cc tiling.cc trials.cc wavefront.cc
          gpu/birth_map.cc gpu/search.cc gpu/trials.cc
  PUBLIC smalti_core
  PRIVATE smalti_birth_map smalti_gpu smalti_simd)
smalti_embed(smalti_nuclei gpu/birth_map.cl gpu/list.cl gpu/trials.cl)
# Fused multiply-adds would make results depend on the processor.
target_compile_options(smalti_nuclei PRIVATE -ffp-contract=off)
