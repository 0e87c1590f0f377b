// The steps of SLIC, with what saliency needs beyond the labels.
#pragma once

#include "methods/saliency/slic/clusters.h"
#include "methods/saliency/slic/connect.h"

namespace smalti::salient {

struct Segmentation {
  Image<std::int32_t> labels;
  Runs runs;
  Connection connection;
};

/// Starts from `centres`, one for each cell of the grid, and leaves them where they ended.
Segmentation segment(const LabImage& lab, const SeedGrid& grid, const Clustering& settings,
                     std::span<Centre> centres, const Context& context);

}  // namespace smalti::salient
