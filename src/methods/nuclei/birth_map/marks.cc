#include "methods/nuclei/birth_map/marks.h"

#include <algorithm>

namespace smalti::birth_map {
namespace {

constexpr std::int64_t kOne = std::int64_t{1} << kFractionBits;

/// e^x, with x held to [-12, 12]: a Taylor series of x / 64, squared six times.
std::int64_t exponential(std::int64_t x) {
  constexpr int kBits = 26;
  const std::int64_t small = std::clamp(x, -12 * kOne, 12 * kOne) << (kBits - kFractionBits - 6);
  std::int64_t value = 1 << kBits;
  for (int term = 5; term > 0; --term) value = (1 << kBits) + (value * small >> kBits) / term;
  for (int i = 0; i < 5; ++i) value = value * value >> kBits;
  value >>= 4;  // The last square would not fit.
  return value * value >> (2 * (kBits - 4) - kFractionBits);
}

struct Polar {
  std::int64_t length;
  /// In 65536ths of a turn.
  int angle;
};

/// CORDIC: turns the vector onto the x axis by angles whose tangents are powers of two.
Polar to_polar(std::int64_t x, std::int64_t y) {
  constexpr std::array kAngles = {8192, 4836, 2555, 1297, 651, 326, 163, 81, 41, 20, 10, 5};
  constexpr std::int64_t kInverseGain = 39797;
  int angle = 0;
  if (x < 0) {
    x = -x;
    y = -y;
    angle = 32768;
  }
  for (std::size_t i = 0; i < kAngles.size(); ++i) {
    const int sign = y < 0 ? -1 : 1;
    const std::int64_t turned = x + sign * (y >> i);
    y -= sign * (x >> i);
    x = turned;
    angle += sign * kAngles[i];
  }
  return {x * kInverseGain >> 16, angle};
}

int to_subpixels(std::int64_t pixels, int least, int most) {
  return (std::clamp(pixels, least * kOne, most * kOne) * kSubpixels + kOne / 2) >> kFractionBits;
}

std::uint16_t semi_axis(std::int64_t logarithm) {
  return to_subpixels(exponential(logarithm), kLeastSemiAxis, kMostSemiAxis);
}

}  // namespace

int score_of(std::int32_t logit) {
  return kCertain * kOne / (kOne + exponential(-std::int64_t{logit}));
}

Proposal decode(const std::array<std::int32_t, kOutputs>& outputs, int x, int y) {
  // The marks' angle is twice the ellipse's, so their whole turn is its half turn.
  const Polar stretch = to_polar(outputs[kAlong], outputs[kAcross]);
  const int angle = ((stretch.angle * kHalfTurn + 32768) >> 16) & (kHalfTurn - 1);
  return {.x = x * kSubpixels + to_subpixels(outputs[kOffsetX], -kMostOffset, kMostOffset),
          .y = y * kSubpixels + to_subpixels(outputs[kOffsetY], -kMostOffset, kMostOffset),
          .semi_major = semi_axis(outputs[kSize] + stretch.length),
          .semi_minor = semi_axis(outputs[kSize] - stretch.length),
          .angle = static_cast<std::uint16_t>(angle),
          .score = static_cast<std::uint16_t>(score_of(outputs[kLogit]))};
}

}  // namespace smalti::birth_map
