// How many nuclei have each area. Files keep areas to a hundredth, so this gives exact quantiles in
// memory that does not grow with the number of nuclei.
#pragma once

#include <cstdint>
#include <vector>

#include "smalti/nuclei_statistics.h"

namespace smalti {

/// The greatest area, in the files' hundredths, that is not over this one.
std::int64_t parts_up_to(double area);

class AreaCounts {
 public:
  /// Requires a valid nucleus's area.
  void add(double area);

  std::int64_t total() const { return total_; }
  std::int64_t over(double area) const;
  /// These two require a nucleus.
  double percentile(int percent) const;
  SizeDistribution distribution() const;

 private:
  std::vector<std::int64_t> counts_;
  std::int64_t total_ = 0;
};

}  // namespace smalti
