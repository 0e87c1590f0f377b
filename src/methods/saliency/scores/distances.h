// How far each pixel is from the object.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "methods/saliency/scores/measures.h"

namespace smalti::saliency_scores {

/// Exact Euclidean distances up to kReach, a row at a time.
class Distances {
 public:
  /// Weighted F is within 3e-8 of its limit here, and two squares still add up in 16 bits.
  static constexpr int kReach = 127;

  explicit Distances(Plane truth);

  /// No more than kReach squared. Valid until the next call.
  std::span<const std::int16_t> squared(int y);

 private:
  Image<std::uint8_t> vertical_;  // To the nearest pixel of the object in the same column.
  std::vector<std::int16_t> padded_;
  std::vector<std::int16_t> row_;
};

}  // namespace smalti::saliency_scores
