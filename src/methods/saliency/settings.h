// The options, with nothing left unset.
#pragma once

#include "methods/saliency/graph/solver.h"
#include "methods/saliency/slic/clusters.h"
#include "smalti/saliency.h"

namespace smalti::salient {

struct Settings {
  bool as_published;
  int superpixels;
  Clustering clustering;
  int neighbours;
  float graph_scale;
  Model model;
  float prior_lambda_factor;  ///< For a control map from the caller.
  int working_pixels;         ///< A picture with more is shrunk to this.
};

/// Throws InputError for an option that is not valid.
Settings resolve(SaliencyOptions options);

}  // namespace smalti::salient
