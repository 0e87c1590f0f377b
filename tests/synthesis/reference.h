// Synthesis by direct loops in double, straight from the equations. It shares no code with the
// library.
#pragma once

#include <vector>

#include "smalti/synthesis.h"

namespace smalti::reference {

struct Setting {
  Extent search{9, 9, 9};
  Extent patch{3, 3, 3};
  double sigma = 1;
  double beta = 1;
};

/// Eq. 3.68-3.69 for the rows [first, last), counted through the slices. NaN marks no match.
class Published {
 public:
  Published(const SynthesisInput& input, const Setting& setting);
  void compute(int first_row, int last_row, std::vector<double>& result) const;

 private:
  Extent size_;
  Setting setting_;
  Extent margin_{};
  Extent padded_{};
  std::vector<double> target_;
  std::vector<std::vector<double>> sources_;
  std::vector<std::vector<double>> outputs_;
};

/// The whole volume; NaN outside the mask too.
std::vector<double> published(const SynthesisInput& input, const Setting& setting);

/// Eq. 3.70, repeated until no NaN is left in the mask.
void median_fill(std::vector<double>& values, const SynthesisInput& input);

/// The default weighting with votes by whole patches. NaN outside the mask.
std::vector<double> adaptive(const SynthesisInput& input, const Setting& setting);

}  // namespace smalti::reference
