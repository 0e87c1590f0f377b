// The weights of shrinking by area.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace smalti::salient {

/// Along one axis, the old pixels that make each new one. All have the same number of taps.
struct Taps {
  Taps(int from, int to) : first(to) {
    const auto start = [&](std::int64_t i) { return i * from; };  // In 1 / `to` of an old pixel.
    for (int i = 0; i < to; ++i) {
      count = std::max(count, static_cast<int>((start(i + 1) - 1) / to - start(i) / to + 1));
    }
    for (int i = 0; i < to; ++i) {
      first[i] = std::min(static_cast<int>(start(i) / to), from - count);
      for (std::int64_t old = first[i]; old < first[i] + count; ++old) {
        const auto overlap = std::min(start(i + 1), (old + 1) * to) - std::max(start(i), old * to);
        weights.push_back(std::max(0.0F, static_cast<float>(overlap) / static_cast<float>(from)));
      }
    }
  }

  const float* weights_of(int i) const { return &weights[static_cast<std::size_t>(i) * count]; }

  int count = 0;
  std::vector<int> first;
  std::vector<float> weights;
};

}  // namespace smalti::salient
