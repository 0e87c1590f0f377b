// What the scores of a synthesis are summed over, and with.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "core/execution.h"
#include "smalti/volume.h"

namespace smalti::synthesis::scoring {

/// Sums body(0), body(1), ... in that order, so that rounding does not depend on the threads.
template <class Body>
auto ordered_sum(const Context& context, std::size_t count, const Body& body) {
  using Sum = decltype(body(0));
  std::vector<Sum> parts(count);
  parallel_for(count, [&](std::size_t i) {
    throw_if_cancelled(context);
    parts[i] = body(i);
  });
  Sum total{};
  for (const Sum& part : parts) total += part;
  return total;
}

struct Pair {
  VolumeView result;
  VolumeView truth;
  std::optional<MaskView> mask;

  bool inside(std::size_t i) const { return !mask || mask->data[i] != 0; }

  /// Calls add(sum, result, truth) for each voxel inside the mask.
  template <class Sum, class Add>
  Sum sum(const Context& context, const Add& add) const {
    constexpr std::size_t kBlock = 1 << 16;
    const std::size_t total = voxel_count(truth.size);
    return ordered_sum(context, (total + kBlock - 1) / kBlock, [&](std::size_t block) {
      Sum part{};
      for (std::size_t i = block * kBlock, end = std::min(i + kBlock, total); i < end; ++i) {
        if (inside(i)) add(part, result.data[i], truth.data[i]);
      }
      return part;
    });
  }
};

/// Sums of two values, a and b, and of their products.
struct Moments {
  double a = 0, b = 0, aa = 0, bb = 0, ab = 0;

  static Moments of(double x, double y) { return {x, y, x * x, y * y, x * y}; }
  void add(const Moments& m, double sign) {
    a += sign * m.a;
    b += sign * m.b;
    aa += sign * m.aa;
    bb += sign * m.bb;
    ab += sign * m.ab;
  }
  void operator+=(const Moments& m) { add(m, 1); }
};

struct Range {
  float low = 0;
  float high = 0;

  double width() const { return static_cast<double>(high) - low; }
  double above_low(float value) const {
    return static_cast<double>(std::min(std::max(value, low), high)) - low;
  }
};

struct Mean {
  double sum = 0;
  std::size_t count = 0;

  void operator+=(const Mean& other) {
    sum += other.sum;
    count += other.count;
  }
  std::optional<double> value() const {
    return count > 0 ? std::optional(sum / static_cast<double>(count)) : std::nullopt;
  }
};

}  // namespace smalti::synthesis::scoring
