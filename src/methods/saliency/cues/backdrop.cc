#include "methods/saliency/cues/backdrop.h"

#include <algorithm>
#include <array>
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

/// Scales the map down on the backdrop that can be reached from the border. What the object
/// encloses may be part of it, such as a white label.
void clear_outside(Image<float>& differences, float kept, ImageView<std::uint8_t> map) {
  std::vector<std::array<int, 2>> pending;
  const auto visit = [&](int x, int y) {
    if (x < 0 || y < 0 || x >= map.width || y >= map.height || differences(x, y) >= kSame) return;
    differences(x, y) = kSame;
    map(x, y) = static_cast<std::uint8_t>(kept * static_cast<float>(map(x, y)));
    pending.push_back({x, y});
  };
  for (int x = 0; x < map.width; ++x) {
    visit(x, 0);
    visit(x, map.height - 1);
  }
  for (int y = 0; y < map.height; ++y) {
    visit(0, y);
    visit(map.width - 1, y);
  }
  while (!pending.empty()) {
    const auto [x, y] = pending.back();
    pending.pop_back();
    visit(x, y - 1);
    visit(x, y + 1);
    visit(x - 1, y);
    visit(x + 1, y);
  }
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
  Image<float> differences(map.width, map.height);
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) {
      differences(x, y) = difference(lab.at(x, y), backdrop);
      const auto value =
          static_cast<int>(255 * plain * ramp(differences(x, y), 3 * kSame, 6 * kSame));
      map(x, y) = static_cast<std::uint8_t>(std::max<int>(map(x, y), value));
      most = std::max(most, value);
    }
  }
  clear_outside(differences, 1 - plain, map);
  return static_cast<float>(most) / 255;
}

}  // namespace smalti::salient
