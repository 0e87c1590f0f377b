#include "methods/bilateral/weights.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "smalti/error.h"

namespace smalti::bilateral_filter {

SpatialWeights::SpatialWeights(const Settings& settings) : window_(settings.radius) {
  for (int dy = -window_; dy <= window_; ++dy) {
    for (int dx = -window_; dx <= window_; ++dx) table_.push_back(settings.spatial_weight(dx, dy));
  }
  const double largest = *std::max_element(table_.begin(), table_.end());
  if (largest == 0) throw InputError("the spatial function is 0 all over the window");
  for (int dy = -window_; dy <= window_; ++dy) {
    for (int dx = -window_; dx <= window_; ++dx) {
      double& weight = table_[index(dx, dy)];
      weight = weight / largest < 0x1p-60 ? 0 : weight / largest;
      if (weight > 0) radius_ = std::max({radius_, std::abs(dx), std::abs(dy)});
    }
  }
}

RangeTable::RangeTable(const Settings& settings, const Raster& guide, bool whole)
    : logarithmic(!whole) {
  const Span span = guide.sample_bytes == 1 ? Span{0, 255} : finite_span(guide, 0, guide.colours());
  const double farthest = guide.colours() * (span.high - span.low);
  std::vector<double> exact{settings.range_weight(0)};
  if (whole) {
    for (int distance = 1; distance <= farthest; ++distance) {
      exact.push_back(settings.range_weight(distance));
    }
  } else {
    const auto node_below = [](double distance) {
      const auto clamped = static_cast<float>(std::clamp(distance, 1e-37, 3e38));
      return std::bit_cast<std::int32_t>(clamped) >> kStepBits;
    };
    // Lab stretches the distances between dark colours, and between saturated ones.
    const double reach = settings.options.weights == WeightSpace::kLab ? 16 * farthest : farthest;
    const std::int32_t first = node_below(std::min(reach, settings.white) * 0x1p-24);
    first_bits = first << kStepBits;
    for (std::int32_t node = first + 1; node <= node_below(reach) + 2; ++node) {
      exact.push_back(settings.range_weight(std::bit_cast<float>(node << kStepBits)));
    }
  }
  const double largest = *std::max_element(exact.begin(), exact.end());
  for (const double weight : exact) {
    weights.push_back(largest > 0 ? static_cast<float>(weight / largest) : 0);
  }
}

}  // namespace smalti::bilateral_filter
