// The tables of the byte kernel, and the bounds on its error.
//
// The kernel takes the window in quads: four taps that mirror each other and so share a spatial
// weight. A quad's table holds the whole weight, f g, at each distance, as two digits of a byte.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "methods/bilateral/direct.h"

namespace smalti::bilateral_filter {

constexpr int kLargestByteRadius = 64;

struct BytePlan {
  /// The weight that stands for 1.
  static constexpr float kOne = 65535;
  /// What a digit of the refining tables is worth.
  static constexpr float kFineUnit = 1.0F / 510;
  /// In levels, before rounding.
  static constexpr float kTolerance = 0.49F;

  /// The taps (-dx, -dy), (-dx, dy), (dx, -dy) and (dx, dy); or, where dx is 0, the four on the
  /// axes at a distance of dy.
  struct Quad {
    int dx;
    int dy;
    int table;
  };
  struct alignas(64) Digits {
    std::uint8_t at[64];
  };

  /// Nothing if the job is not one that the kernel can do within kTolerance.
  static std::optional<BytePlan> make(const DirectJob& job);

  int length = 0;  ///< Of a table: 128 or 256 distances, of which the last stands for all beyond.
  float centre_weight = 0;
  std::vector<Quad> quads;
  /// For each table, `length` first digits and then as many second. The weight is 256 times the
  /// first plus the second.
  std::vector<Digits> tables;
  /// Likewise for what rounding left over: the first digit less the second, times kFineUnit. Empty
  /// if no pixel can need them.
  std::vector<Digits> fine_tables;
  /// Without the refining tables, a pixel that moves by `step` and whose weights add up to `total`
  /// is off by at most (sum_error + total_error * step) / total.
  float sum_error = 0;
  float total_error = 0;
};

}  // namespace smalti::bilateral_filter
