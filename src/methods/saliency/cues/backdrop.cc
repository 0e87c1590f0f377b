#include "methods/saliency/cues/backdrop.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace smalti::salient {
namespace {

constexpr float kSame = 2;  // About the least difference in Lab that the eye sees.

float ramp(float value, float low, float high) {
  return std::clamp((value - low) / (high - low), 0.0F, 1.0F);
}

float difference(const FixedLab& a, const FixedLab& b) {
  int sum = 0;
  for (int c = 0; c < 3; ++c) sum += (a[c] - b[c]) * (a[c] - b[c]);
  return std::sqrt(static_cast<float>(sum)) / kLabScale;
}

std::vector<FixedLab> sample_border(const LabImage& lab) {
  constexpr int kSamples = 32;  // On each side.
  std::vector<FixedLab> colours;
  for (int i = 0; i < kSamples; ++i) {
    const int x = (2 * i + 1) * lab.width() / (2 * kSamples);
    const int y = (2 * i + 1) * lab.height() / (2 * kSamples);
    colours.insert(colours.end(), {lab.at(x, 0), lab.at(x, lab.height() - 1), lab.at(0, y),
                                   lab.at(lab.width() - 1, y)});
  }
  return colours;
}

}  // namespace

float mark_off_backdrop(const LabImage& lab, ImageView<std::uint8_t> map) {
  std::vector<FixedLab> border = sample_border(lab);
  FixedLab backdrop{};
  for (int c = 0; c < 3; ++c) {
    const auto middle = border.begin() + std::ssize(border) / 2;
    std::ranges::nth_element(border, middle, {}, [c](const FixedLab& colour) { return colour[c]; });
    backdrop[c] = (*middle)[c];
  }
  const auto same = std::ranges::count_if(
      border, [&](const FixedLab& colour) { return difference(colour, backdrop) < kSame; });
  const float plain =
      ramp(static_cast<float>(same) / static_cast<float>(border.size()), 0.8F, 0.9F);
  if (plain == 0) return 0;
  int most = 0;
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) {
      const auto value = static_cast<int>(
          255 * plain * ramp(difference(lab.at(x, y), backdrop), 3 * kSame, 6 * kSame));
      map(x, y) = static_cast<std::uint8_t>(std::max<int>(map(x, y), value));
      most = std::max(most, value);
    }
  }
  return static_cast<float>(most) / 255;
}

}  // namespace smalti::salient
