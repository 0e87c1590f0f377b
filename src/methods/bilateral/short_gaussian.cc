#include "methods/bilateral/short_gaussian.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace smalti::bilateral_filter {
namespace {

constexpr double kOctave = 1024;
constexpr double kOctaves = 30;      // From a half float's 2^15 down to 0.
constexpr int kWidestRadius = 64;    // Weights under 2^-29 are lost, and must stay negligible.
constexpr double kMostError = 2e-3;  // Relative, from the factors' rounding.

}  // namespace

std::optional<ShortGaussian> ShortGaussian::fit(const DirectJob& job) {
  if (!job.is_whole_bytes() || job.spatial.radius() > kWidestRadius) return std::nullopt;
  const double sigma = job.settings.sigma_range;
  const double octaves = std::numbers::log2e / (2 * sigma * sigma);  // At a distance of 1.
  const double farthest =
      std::min(std::ceil(std::sqrt(kOctaves / octaves)), 255.0 * job.guide_planes());
  const double product = octaves * kOctave * 65536;
  const auto largest = static_cast<int>(65535 / farthest);
  for (int k1 = largest; k1 > 0; --k1) {
    const double k2 = std::round(product / k1);
    if (k2 > largest) break;
    const double error = std::abs(k1 * k2 - product) / 65536 * farthest * farthest / kOctave;
    if (error * std::numbers::ln2 <= kMostError) {
      return ShortGaussian{static_cast<std::uint16_t>(farthest), static_cast<std::uint16_t>(k1),
                           static_cast<std::uint16_t>(k2)};
    }
  }
  return std::nullopt;
}

std::uint16_t ShortGaussian::tap(double there, double /*back*/) {
  return static_cast<std::uint16_t>(
      std::lround(std::max(kOctaves + std::log2(there), 0.0) * kOctave));
}

}  // namespace smalti::bilateral_filter
