// Averaging over the superpixels that look alike, wherever they are.
#pragma once

#include <cstdint>
#include <vector>

#include "methods/saliency/graph/graph.h"
#include "methods/saliency/regions.h"

namespace smalti::salient {

/// Superpixels' histograms of colour and texture.
struct Histograms {
  /// Joins each superpixel to its bins. The values are the counts.
  Graph counts;
  int bins = 0;
};

Histograms count_bins(const LabImage& lab, const Plane<std::int32_t>& gradient,
                      ImageView<const std::int32_t> labels, const Regions& regions);

/// The likeness of q to p is the chance that a pixel from the same bin as a pixel of p lies in q.
class Likeness {
 public:
  /// Nearby likeness falls with distance, as exp(-distance^2 / scale).
  Likeness(const Histograms& histograms, const Regions& regions, float scale);

  /// The mean of the others' values, weighted by likeness or by nearby likeness. A superpixel that is
  /// like no other keeps its own.
  Values mean(const Values& values) const { return weighted_mean(anywhere_, values); }
  Values nearby_mean(const Values& values) const { return weighted_mean(nearby_, values); }

 private:
  static Values weighted_mean(const Plane<float>& weights, const Values& values);

  Plane<float> anywhere_;
  Plane<float> nearby_;
};

}  // namespace smalti::salient
