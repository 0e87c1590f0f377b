// Averaging over the superpixels that look alike.
//
// The likeness of q to p is the chance that a pixel from the same bin as a pixel of p lies in q.
// Each mean is of the others' values, weighted by likeness. A superpixel that is like no other
// keeps its own.
#pragma once

#include <vector>

#include "methods/saliency/cues/histograms.h"

namespace smalti::salient {

/// Stands for a superpixel's likeness to itself.
constexpr float kSelfLikeness = 0.01F;

/// Wherever the others are.
Values mean_of_like(const Histograms& histograms, const Values& values);

/// Weighted also by exp(-distance^2 / scale), which may count as 0 once it is below exp(-4).
class MeanOfLikeNearby {
 public:
  MeanOfLikeNearby(const Histograms& histograms, const Regions& regions, float scale);

  Values operator()(const Values& values) const;

 private:
  Plane<float> weights_;
};

}  // namespace smalti::salient
