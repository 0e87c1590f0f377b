// The options of one call, checked and with nothing left open.
#pragma once

#include "methods/bilateral/raster.h"
#include "smalti/bilateral.h"

namespace smalti::bilateral_filter {

constexpr int kLargestDirectRadius = 255;
constexpr int kLargestRadius = 2000;
constexpr int kFewestBins = 16;
constexpr int kMostBins = 256;

struct Settings {
  /// Throws InputError for options that are not valid or do not go together. `options` must
  /// outlive the settings. White is judged only if the filter needs it, or for `wants_white`.
  Settings(const BilateralOptions& given, const Raster& guide, bool wants_white = false);

  /// f and g. They throw InputError if the caller's function gives something that is no weight.
  double spatial_weight(int dx, int dy) const;
  double range_weight(double distance) const;

  const BilateralOptions& options;
  int radius;
  double sigma_space;
  double sigma_range;
  double white;
};

}  // namespace smalti::bilateral_filter
