#include "workflows/nuclei_results/area_counts.h"

#include <algorithm>
#include <numeric>

#include "io/nuclei/fields.h"

namespace smalti {

std::int64_t parts_up_to(double area) {
  // In doubles, 1.5 x 30.2 falls just short of 45.3.
  return static_cast<std::int64_t>(area * kAreaScale + 1e-6);
}

void AreaCounts::add(double area) {
  const std::size_t parts = to_parts(area, kAreaScale);
  if (parts >= counts_.size()) counts_.resize(parts + 1);
  ++counts_[parts];
  ++total_;
}

std::int64_t AreaCounts::over(double area) const {
  const auto first = std::min<std::int64_t>(parts_up_to(area) + 1, std::ssize(counts_));
  return std::accumulate(counts_.begin() + first, counts_.end(), std::int64_t{0});
}

double AreaCounts::percentile(int percent) const {
  std::size_t parts = 0;
  for (std::int64_t seen = counts_[0]; 100 * seen < percent * total_;) seen += counts_[++parts];
  return static_cast<double>(parts) / kAreaScale;
}

SizeDistribution AreaCounts::distribution() const {
  constexpr std::int64_t kBin = SizeDistribution::kBinArea * kAreaScale;
  SizeDistribution sizes{.p5 = percentile(5),
                         .p25 = percentile(25),
                         .median = percentile(50),
                         .p75 = percentile(75),
                         .p95 = percentile(95)};
  sizes.histogram.resize((counts_.size() - 1) / kBin + 1);
  std::int64_t sum = 0;
  for (std::int64_t parts = 0; parts < std::ssize(counts_); ++parts) {
    sizes.histogram[parts / kBin] += counts_[parts];
    sum += parts * counts_[parts];
  }
  sizes.mean = static_cast<double>(sum) / static_cast<double>(total_ * kAreaScale);
  return sizes;
}

}  // namespace smalti
