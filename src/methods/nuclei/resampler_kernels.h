// The resampler's work on one row of RGB pixels.
#pragma once

#include <cstdint>
#include <vector>

namespace smalti::nuclei {

/// The weights of the source's pixels along one axis.
struct Taps {
  /// What each output's weights add up to.
  static constexpr int kWhole = 256;

  int count = 0;           ///< For each output. Those past the source's end have no weight.
  std::vector<int> first;  ///< Each output's first source pixel.
  std::vector<std::uint16_t> weights;
};

/// The means of 2 x 2 pixels.
void halve_row(const std::uint8_t* upper, const std::uint8_t* lower, int width, std::uint8_t* out);

/// sums += weight * row
void add_row(const std::uint8_t* row, std::uint16_t weight, int samples, std::uint16_t* sums);

/// Weighs the columns of `sums`, which has taps.count + 1 pixels of padding.
void reduce_row(const std::uint16_t* sums, const Taps& taps, std::uint8_t* out);

}  // namespace smalti::nuclei
