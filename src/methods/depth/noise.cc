#include <algorithm>
#include <cmath>

#include "methods/depth/sensor.h"

namespace smalti::depth {
namespace {

constexpr int kMostSamples = 2048;
constexpr int kGroups = 8;
/// Sensors' errors are alike in neighbouring pixels.
constexpr int kSpacing = 3;

/// The fourth difference, scaled to the noise of one pixel: slopes and curves leave it at 0.
/// Nothing at a hole or a cliff. Inline, since a call would take longer than the work.
inline std::optional<float> roughness(const float* centre, std::ptrdiff_t step) {
  float z[5];
  for (int i = 0; i < 5; ++i) z[i] = centre[(i - 2) * step];
  for (int i = 0; i < 4; ++i) {
    if (std::abs(z[i + 1] - z[i]) >= 0.1F * std::min(z[i], z[i + 1])) return std::nullopt;
  }
  const float outer = (z[0] - z[2]) + (z[4] - z[2]);
  const float inner = (z[1] - z[2]) + (z[3] - z[2]);
  return std::abs(outer - 4 * inner) / std::sqrt(70.0F);
}

/// The noise that a patch round (x, y) would have if it were smooth.
std::optional<float> patch_noise(ImageView<const float> depth, int x, int y) {
  constexpr int kArm = 2 * kSpacing;
  float sum = 0;
  int count = 0;
  const auto add = [&](int u, int v, int dx, int dy) {
    if (u < kArm * dx || u + kArm * dx >= depth.width || v < kArm * dy ||
        v + kArm * dy >= depth.height)
      return;
    if (const auto value = roughness(&depth(u, v), kSpacing * (dx + dy * depth.stride))) {
      sum += *value;
      ++count;
    }
  };
  for (int i = -kArm - 1; i <= kArm + 1; i += 2) {
    add(x, y + i, 1, 0);
    add(x + i, y, 0, 1);
  }
  if (count < 6) return std::nullopt;
  return sum / static_cast<float>(count) / 0.8F;  // A normal variable's mean size.
}

}  // namespace

NoiseMeter::NoiseMeter() { samples_.reserve(kMostSamples); }

Noise NoiseMeter::measure(ImageView<const float> depth, std::optional<double> units_per_metre) {
  samples_.clear();
  // Steps of the golden ratio spread the samples evenly over an image of any shape.
  const std::size_t count = std::min<std::size_t>(kMostSamples, depth.pixels());
  for (std::size_t i = 0; i < count; ++i) {
    const auto y = static_cast<int>(i * depth.height / count);
    const double turns = static_cast<double>(i) * 0.6180339887498949;
    const auto x = static_cast<int>((turns - std::floor(turns)) * depth.width);
    if (depth(x, y) > 0) samples_.push_back({depth(x, y), patch_noise(depth, x, y).value_or(-1)});
  }
  if (samples_.empty()) return {};
  std::ranges::sort(samples_, {}, &Sample::depth);
  Noise noise{.median = samples_[samples_.size() / 2].depth};
  std::erase_if(samples_, [](const Sample& sample) { return sample.error < 0; });
  if (samples_.size() < 4 * kGroups) return noise;

  // A line through the logarithms of each group's distance and noise.
  int groups = 0;
  double sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0;
  for (int group = 0; group < kGroups; ++group) {
    const auto begin = samples_.begin() + std::ssize(samples_) * group / kGroups;
    const auto end = samples_.begin() + std::ssize(samples_) * (group + 1) / kGroups;
    const double z = begin[(end - begin) / 2].depth;
    // Noise is everywhere, and fine shapes are not. With noise alone, this rank is 0.9 of it.
    const auto rank = begin + (end - begin) / 3;
    std::ranges::nth_element(begin, rank, end, {}, &Sample::error);
    if (rank->error <= 0) continue;
    double most = 0.03 * z;
    if (units_per_metre)
      most = std::min(most, 0.002 * *units_per_metre + 0.006 * z * z / *units_per_metre);
    const double x = std::log(z / noise.median);
    const double y = std::log(std::min(rank->error / 0.9, most) / noise.median);
    ++groups;
    sum_x += x;
    sum_y += y;
    sum_xx += x * x;
    sum_xy += x * y;
  }
  if (groups < kGroups / 2) return noise;
  // Where all distances are much the same, the power is that of a typical sensor.
  constexpr double kUsualPower = 1.5;
  constexpr double kPull = 0.01;
  const double power = std::clamp((sum_xy - sum_x * sum_y / groups + kPull * kUsualPower) /
                                      (sum_xx - sum_x * sum_x / groups + kPull),
                                  0.0, 2.5);
  noise.power = static_cast<float>(power);
  noise.sigma = static_cast<float>(noise.median * std::exp((sum_y - power * sum_x) / groups));
  return noise;
}

}  // namespace smalti::depth
