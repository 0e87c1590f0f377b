smalti_library(synthesis
  SOURCES cpu/matcher.cc gpu/matcher.cc gpu/shape.cc
          fill.cc noise.cc options.cc soften.cc synthesize.cc tally.cc tiles.cc
  PUBLIC smalti_core
  PRIVATE smalti_gpu smalti_simd)
smalti_embed(smalti_synthesis gpu/match.cl)

smalti_library(synthesis_scores SOURCES scores/scores.cc scores/ssim.cc PUBLIC smalti_core)
