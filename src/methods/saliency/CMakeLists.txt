smalti_library(saliency
  SOURCES back_end.cc history.cc regions.cc saliency.cc settings.cc
          cues/backdrop.cc cues/confidence.cc cues/decide.cc cues/default.cc cues/geodesic.cc
          cues/histograms.cc cues/likeness.cc cues/published.cc cues/ranking.cc cues/texture.cc
          gpu/gpu_back_end.cc gpu/kernels.cc gpu/solver.cc gpu/survey.cc
          graph/graph.cc graph/pairs.cc graph/schemes.cc graph/solver.cc
          outputs/box.cc outputs/cut_out.cc
          pixels/colour_fit.cc pixels/edges.cc pixels/frame.cc pixels/lab.cc pixels/opaque.cc
          pixels/shrink.cc
          slic/clusters.cc slic/connect.cc slic/runs.cc slic/slic.cc slic/tile.cc
  PUBLIC smalti_core
  PRIVATE smalti_gpu smalti_simd)
smalti_embed(smalti_saliency gpu/clusters.cl gpu/pairs.cl gpu/pieces.cl gpu/solver.cl gpu/sums.cl)
