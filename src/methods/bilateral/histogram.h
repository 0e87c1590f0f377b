// The constant-time filter, with distributive histograms: each column of the window has one, and
// the window's own gains a column's and loses another's at each step. It filters one channel at a
// time, under a guide of one channel.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "methods/bilateral/raster.h"
#include "methods/bilateral/settings.h"

namespace smalti::bilateral_filter {

/// How the guide's values fall into bins. A pixel's level says which bin it is in, and where in the
/// bin: its phase.
struct Bins {
  static constexpr int kPhaseBits = 4;
  /// Tables and histograms are padded to a multiple of this, which any vector divides.
  static constexpr int kStep = 32;

  int padded() const { return (count + kStep - 1) / kStep * kStep; }
  int table_size() const { return phases * (count + padded()); }
  /// A table has a row for each phase, and this is where bin 0 is in it for a pixel of this level.
  int table_index(int level) const {
    return (level & ((1 << kPhaseBits) - 1)) * (count + padded()) + count - (level >> kPhaseBits);
  }

  int count;
  int phases;
  double start;  ///< Of the first bin.
  double width;
};

struct HistogramJob {
  Bins bins;
  int radius;
  /// Tables of the step from a pixel to each bin's centre, and of g there, at most 1 in each row.
  std::vector<double> steps;
  std::vector<double> weights;

  ImageView<const std::uint16_t> levels;
  /// The channel in fixed point. Without it, the bins' centres stand for the pixels.
  ImageView<const std::int32_t> values;
  /// Each pixel's own weight, unless all are alike.
  ImageView<const std::uint16_t> trust;
  /// The most that one pixel adds to any sum.
  double largest_term = 1;

  /// Takes the steps from the pixels that start at (x, y) to their windows' means, in the units of
  /// `values` or else of the guide. A window with no weight gives NaN.
  std::function<void(int x, int y, std::span<const float> steps)> write;
};

/// The largest radius for a job without values, whose counts have 16 bits.
constexpr int kLargestCountingRadius = 90;

/// Any thread may call the result with a tile. It refers to the job.
std::function<void(const Rectangle& tile)> histogram_kernel(const HistogramJob& job);

/// Runs within run_job().
void filter_by_histograms(const Images& images, const Settings& settings, const Context& context);

}  // namespace smalti::bilateral_filter
