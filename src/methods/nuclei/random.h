// Random numbers that are keyed by what they are for, so that no order of work can change them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

namespace smalti::nuclei {

/// The finaliser of SplitMix64.
constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Draw number `index` of the stream that `key` names. It can be the key of another stream.
constexpr std::uint64_t draw(std::uint64_t key, std::uint64_t index) {
  return mix(key + (index + 1) * 0x9e3779b97f4a7c15);
}

constexpr std::uint64_t draw_at(std::uint64_t key, std::int32_t x, std::int32_t y) {
  return draw(key, static_cast<std::uint64_t>(y) << 32 | static_cast<std::uint32_t>(x));
}

/// Draws whole numbers from 0 up, in proportion to their weights.
class Lottery {
 public:
  explicit Lottery(std::vector<double> weights) {
    std::partial_sum(weights.begin(), weights.end(), weights.begin());
    for (const double sum : weights) ends_.push_back(std::lround(sum / weights.back() * 65536));
  }

  int operator()(std::uint16_t bits) const {
    return static_cast<int>(std::ranges::upper_bound(ends_, bits) - ends_.begin());
  }
  /// Of each number's share of the 65536 tickets.
  const std::vector<int>& ends() const { return ends_; }

 private:
  std::vector<int> ends_;
};

}  // namespace smalti::nuclei
