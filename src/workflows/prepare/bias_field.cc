#include "workflows/prepare/bias_field.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstddef>
#include <numbers>
#include <unsupported/Eigen/FFT>
#include <vector>

#include "core/box.h"
#include "core/statistics.h"
#include "workflows/prepare/filters.h"
#include "workflows/prepare/resample.h"
#include "workflows/prepare/spline.h"

namespace smalti {
namespace {

constexpr double kSpacing = 4;  // Millimetres between samples.

struct Stage {
  double span;     // Millimetres between knots.
  int iterations;  // Steps are small from the start, so their size is no sign of convergence.
};
/// Finer knots, or more iterations with the finer ones, would begin to flatten the anatomy.
constexpr std::array<Stage, 2> kStages{{{200, 150}, {100, 40}}};

constexpr float kDarkest = 0.1F;  // Of the median. Darker voxels are noise, which has no bias.
constexpr std::size_t kFewestSamples = 100;

/// Estimates what log intensities would be without the field, by deconvolving their histogram
/// (Sled, Zijdenbos and Evans, 1998). The constants are N4's own.
class Sharpener {
 public:
  Sharpener() { fft_.SetFlag(Eigen::FFT<double>::HalfSpectrum); }

  /// Replaces each value by its excess over the estimate.
  void keep_residuals(std::vector<float>& values) {
    const auto [low, high] = std::ranges::minmax(values);
    const double bin = std::max(high - low, 1e-6F) / (kBins - 1.0);
    Signal histogram(kPadded);
    for (float& value : values) {
      value = (value - low) / bin + kOffset;
      const auto at = static_cast<int>(value);
      histogram[at] += at + 1 - value;
      histogram[at + 1] += value - at;
    }
    const Signal expected = expected_bins(histogram, kFieldWidth / bin);
    for (float& value : values) {
      const auto at = static_cast<int>(value);
      value = bin * (value - expected[at] - (value - at) * (expected[at + 1] - expected[at]));
    }
  }

 private:
  using Signal = std::vector<double>;
  using Spectrum = std::vector<std::complex<double>>;
  static constexpr int kBins = 200;
  static constexpr int kPadded = 512;
  static constexpr int kOffset = (kPadded - kBins) / 2;
  static constexpr double kFieldWidth = 0.15;  // Full width at half maximum.
  static constexpr double kWienerNoise = 0.01;

  Signal filtered(const Signal& signal, const Spectrum& filter) {
    Spectrum spectrum;
    fft_.fwd(spectrum, signal);
    for (std::size_t i = 0; i < spectrum.size(); ++i) spectrum[i] *= filter[i];
    Signal result;
    fft_.inv(result, spectrum);
    return result;
  }

  /// For each bin, the mean true bin of the values that are seen in it.
  Signal expected_bins(const Signal& histogram, double width) {
    Signal bell(kPadded);
    double total = 0;
    for (int i = 0; i < kPadded; ++i) {
      total += bell[i] = std::exp2(-std::pow(2 * std::min(i, kPadded - i) / width, 2));
    }
    for (double& value : bell) value /= total;
    Spectrum blur;
    fft_.fwd(blur, bell);
    Spectrum wiener = blur;
    for (auto& gain : wiener) gain = std::conj(gain) / (std::norm(gain) + kWienerNoise);

    Signal sharp = filtered(histogram, wiener);
    for (double& count : sharp) count = std::max(count, 0.0);
    const Signal counts = filtered(sharp, blur);
    for (int i = 0; i < kPadded; ++i) sharp[i] *= i;
    Signal means = filtered(sharp, blur);
    for (int i = 0; i < kPadded; ++i) means[i] = counts[i] > 1e-6 ? means[i] / counts[i] : i;
    return means;
  }

  Eigen::FFT<double> fft_;
};

/// Every few voxels of the box. Means of blocks would blend the tissues' peaks in the histogram.
Grid sampling_grid(const Grid& grid, const Box& box) {
  const Extent stride = voxels_in(grid, kSpacing, box.size);
  Grid coarse = cropped(grid, box);
  Affine to_fine;
  for (int i = 0; i < 3; ++i) {
    coarse.size[i] = (box.size[i] - 1) / stride[i] + 1;
    to_fine.rows[i][i] = stride[i];
    to_fine.rows[i][3] = std::floor((box.size[i] - 1) % stride[i] / 2.0);
  }
  coarse.to_world = coarse.to_world * to_fine;
  return coarse;
}

/// The field's logarithm at each voxel of the grid, from log intensities at some of them.
Volume fit_log_field(const Grid& grid, const std::vector<std::size_t>& sites,
                     const std::vector<float>& logs) {
  Volume samples(grid);
  for (const std::size_t site : sites) samples.voxels[site] = 1;
  Volume field(grid);
  Sharpener sharpener;
  std::vector<float> residuals(sites.size());
  std::vector<float> scattered(field.voxels.size());
  for (const Stage& stage : kStages) {
    const SplineSmoother smooth(samples, stage.span);
    for (int iteration = 0; iteration < stage.iterations; ++iteration) {
      for (std::size_t i = 0; i < sites.size(); ++i)
        residuals[i] = logs[i] - field.voxels[sites[i]];
      sharpener.keep_residuals(residuals);
      for (std::size_t i = 0; i < sites.size(); ++i) scattered[sites[i]] = residuals[i];
      const std::vector<float> step = smooth(scattered);
      for (std::size_t i = 0; i < step.size(); ++i) field.voxels[i] += step[i];
    }
  }
  return field;
}

}  // namespace

void correct_bias(Volume& volume, const Mask& mask) {
  const Box box = bounding_box(mask.view(), {{}, mask.grid.size});
  if (box.empty()) return;
  const Grid grid = sampling_grid(mask.grid, box);
  const Volume coarse = resample(volume, grid, {}, Interpolation::kNearest);
  const Mask inside = resample(mask, grid, {});

  std::vector<std::size_t> sites;
  std::vector<float> values;
  for (std::size_t i = 0; i < coarse.voxels.size(); ++i) {
    if (inside.voxels[i] == 0 || !(coarse.voxels[i] > 0)) continue;
    sites.push_back(i);
    values.push_back(coarse.voxels[i]);
  }
  if (sites.size() < kFewestSamples) return;
  const float level = median(values);
  std::erase_if(sites, [&](std::size_t site) { return coarse.voxels[site] < kDarkest * level; });
  values.clear();
  for (const std::size_t site : sites) values.push_back(std::log(coarse.voxels[site] / level));

  Volume field = fit_log_field(grid, sites, values);
  double mean = 0;
  for (const std::size_t site : sites) mean += field.voxels[site];
  mean /= static_cast<double>(sites.size());
  for (float& value : field.voxels) value = std::exp(static_cast<float>(mean) - value);
  for_each_row(field, volume.grid, [&](std::span<const float> gains, int y, int z) {
    float* row = &volume(0, y, z);
    for (std::size_t x = 0; x < gains.size(); ++x) row[x] *= gains[x];
  });
}

}  // namespace smalti
