// Random numbers that are the same with every standard library, unlike <random>'s distributions.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>

namespace smalti {

/// SplitMix64 (Steele, Lea and Flood, 2014). Each pair of seed and stream starts its own sequence.
class Random {
 public:
  Random(unsigned seed, std::uint64_t stream) : state_(mix(mix(seed + kStep) + stream)) {}

  /// From `low` up to, but not including, `high`.
  double uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(mix(state_ += kStep) >> 11) * 0x1p-53;
  }

  double within(double limit) { return uniform(-limit, limit); }

  /// Two independent normal values.
  std::complex<float> normal(float deviation) {
    const float radius = std::sqrt(-2 * std::log(static_cast<float>(1 - uniform(0, 1))));
    return std::polar(deviation * radius, static_cast<float>(within(std::numbers::pi)));
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;

  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  std::uint64_t state_;
};

}  // namespace smalti
