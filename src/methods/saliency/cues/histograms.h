// Superpixels' histograms of colour and texture, from every second row.
#pragma once

#include <cstdint>
#include <vector>

#include "methods/saliency/graph/graph.h"
#include "methods/saliency/regions.h"

namespace smalti::salient {

struct Histograms {
  Graph counts;               ///< Joins each superpixel to its bins. The values are the counts.
  std::vector<float> totals;  ///< Of each bin, plus 1, so that a lone pixel proves little.
  Values pixels;              ///< Of each superpixel, and at least 1.

  int bins() const { return static_cast<int>(totals.size()); }
};

Histograms count_bins(const LabImage& lab, const Plane<std::int32_t>& gradient, const Runs& runs,
                      const Regions& regions);

/// The chance that a pixel from the same bin as one of a superpixel's lies in that superpixel too.
Values rarity(const Histograms& histograms);

/// For each level from 0 to `levels` - 1, how far the superpixels at or above it have their bins to
/// themselves: 1 if wholly, and 0 if no more than a random sample of their size would.
Values purity(const Histograms& histograms, const std::vector<int>& level_of, int levels);

}  // namespace smalti::salient
