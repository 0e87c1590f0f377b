// Bringing MR scans, whose units are arbitrary, to one scale.
#pragma once

#include <vector>

#include "smalti/volume.h"

namespace smalti::synthesis {

/// The distribution of a scan's values inside, or outside, a mask.
class Distribution {
 public:
  Distribution(const Volume& volume, const Mask& mask, bool inside = true);

  bool empty() const { return sorted_.empty(); }
  /// The value that this share of the others lie below. Not for an empty distribution.
  float quantile(double share) const;
  /// The median magnitude of the values other than 0; 1 if there are none.
  float level() const;

 private:
  std::vector<float> sorted_;
};

void multiply(Volume& volume, float factor);

/// v -> limit tanh(v / limit), nearly.
void compress(Volume& volume, float limit);

/// Maps values so that the quantiles of `from` become those of `to`, linearly in between.
void match_histogram(Volume& volume, const Distribution& from, const Distribution& to);

}  // namespace smalti::synthesis
