#include "workflows/synthesis/intensity.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/statistics.h"

namespace smalti::synthesis {

Distribution::Distribution(const Volume& volume, const Mask& mask, bool inside) {
  const auto wanted = [&](std::uint8_t voxel) { return (voxel != 0) == inside; };
  // Counting a block's voxels is vector work, and shows that most blocks hold no sample.
  constexpr std::size_t kBlock = 32;
  std::vector<std::uint8_t> counts((mask.voxels.size() + kBlock - 1) / kBlock);
  const std::size_t whole = mask.voxels.size() / kBlock;
  const std::uint8_t* voxels = mask.voxels.data();
  for (std::size_t block = 0; block < whole; ++block) {
    std::uint8_t count = 0;
#pragma omp simd reduction(+ : count)
    for (std::size_t i = 0; i < kBlock; ++i) count += voxels[block * kBlock + i] != 0;
    counts[block] = inside ? count : kBlock - count;
  }
  if (whole < counts.size())
    counts.back() = std::count_if(voxels + whole * kBlock, voxels + mask.voxels.size(), wanted);

  constexpr std::size_t kEnough = 50'000;
  const std::size_t stride =
      (std::accumulate(counts.begin(), counts.end(), std::size_t{0}) / kEnough) | 1;
  std::vector<std::size_t> places;
  std::size_t skip = 0;
  for (std::size_t block = 0; block < counts.size(); skip -= counts[block++]) {
    for (; skip < counts[block]; skip += stride) {
      std::size_t at = block * kBlock;
      if (counts[block] == kBlock) {
        at += skip;
      } else {
        for (std::size_t left = skip; !wanted(voxels[at]) || left-- > 0;) ++at;
      }
      places.push_back(at);
    }
  }
  for (const std::size_t at : places) sorted_.push_back(volume.voxels[at]);
  std::ranges::sort(sorted_);
}

float Distribution::quantile(double share) const {
  return sorted_[static_cast<std::size_t>(share * static_cast<double>(sorted_.size() - 1))];
}

float Distribution::level() const {
  std::vector<float> magnitudes;
  for (const float value : sorted_) {
    if (value != 0) magnitudes.push_back(std::abs(value));
  }
  return magnitudes.empty() ? 1 : median(magnitudes);
}

void multiply(Volume& volume, float factor) {
  for (float& voxel : volume.voxels) voxel *= factor;
}

void compress(Volume& volume, float limit) {
  for (float& voxel : volume.voxels) {
    // A Padé approximant, which levels off at 3.
    const float x = std::clamp(voxel / limit, -3.0F, 3.0F);
    voxel = limit * x * (27 + x * x) / (27 + 9 * x * x);
  }
}

void match_histogram(Volume& volume, const Distribution& from, const Distribution& to) {
  // Few landmarks, short of the extremes, so that a lesion or a hot voxel bends the map little.
  std::vector<float> knots;
  std::vector<float> values;
  for (const double share : {0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99}) {
    if (!knots.empty() && from.quantile(share) == knots.back()) continue;
    knots.push_back(from.quantile(share));
    values.push_back(to.quantile(share));
  }
  const float outer_slope = to.level() / from.level();
  for (float& voxel : volume.voxels) {
    const auto above = static_cast<std::size_t>(
        std::ranges::count_if(knots, [&](float knot) { return knot <= voxel; }));
    const std::size_t base = above == 0 ? 0 : above - 1;
    const float slope = above == 0 || above == knots.size()
                            ? outer_slope
                            : (values[above] - values[base]) / (knots[above] - knots[base]);
    voxel = values[base] + slope * (voxel - knots[base]);
  }
}

}  // namespace smalti::synthesis
