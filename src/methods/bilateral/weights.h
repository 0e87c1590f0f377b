// The direct filter's weight functions as tables, scaled so that the largest weight is 1.
#pragma once

#include <cstdint>
#include <vector>

#include "methods/bilateral/settings.h"

namespace smalti::bilateral_filter {

class SpatialWeights {
 public:
  explicit SpatialWeights(const Settings& settings);

  /// Beyond it, every weight is 0. It may be less than the window's.
  int radius() const { return radius_; }
  double operator()(int dx, int dy) const { return table_[index(dx, dy)]; }

 private:
  int index(int dx, int dy) const { return (dy + window_) * (2 * window_ + 1) + dx + window_; }

  int window_;
  int radius_ = 0;
  std::vector<double> table_;
};

/// g at every distance that the guide can hold.
struct RangeTable {
  /// The nodes of a logarithmic table are the floats whose lowest kStepBits are 0.
  static constexpr int kStepBits = 15;

  RangeTable() = default;
  /// `whole` says that every distance is a whole number.
  RangeTable(const Settings& settings, const Raster& guide, bool whole);

  /// If false, there is a weight for each whole distance.
  bool logarithmic = false;
  /// Of the first node. Smaller distances count as 0.
  std::int32_t first_bits = 0;
  std::vector<float> weights;
};

}  // namespace smalti::bilateral_filter
