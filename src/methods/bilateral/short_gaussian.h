// A Gaussian range weight for 8-bit images in 16-bit lanes, which are twice as many as floats.
//
// The weight's exponent is (k1 d) (k2 d) / 2^16, in 1024ths of an octave. Taken from the tap's, it
// gives nearly the bits of a half float, and a cubic corrects their fraction. Weights are within a
// relative 3.3e-3, which moves no mean of 8-bit samples by half a level.
#pragma once

#include <cstdint>
#include <optional>

#include "methods/bilateral/direct.h"

namespace smalti::bilateral_filter {

struct ShortGaussian {
  /// What stands for a weight of 1: 2^15, and the cubic's mean excess.
  static constexpr float kOne = 32768 * 1.0006F;

  /// Nothing if the job's samples are not 8-bit, or no factors are near enough.
  static std::optional<ShortGaussian> fit(const DirectJob& job);
  static std::uint16_t tap(double there, double back);

  std::uint16_t farthest;  ///< Distances are cut to this, where the weight is 0.
  std::uint16_t k1;
  std::uint16_t k2;
};

}  // namespace smalti::bilateral_filter
