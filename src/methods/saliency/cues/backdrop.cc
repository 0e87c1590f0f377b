#include "methods/saliency/cues/backdrop.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace smalti::salient {
namespace {

constexpr float kSame = 2;  // About the least difference in Lab that the eye sees.
constexpr float kUnlike = 3 * kSame;

float ramp(float value, float low, float high) {
  return std::clamp((value - low) / (high - low), 0.0F, 1.0F);
}

float difference(const FixedLab& a, const FixedLab& b) {
  int sum = 0;
  for (int c = 0; c < 3; ++c) sum += (a[c] - b[c]) * (a[c] - b[c]);
  return std::sqrt(static_cast<float>(sum)) / kLabScale;
}

/// From the four sides in turn.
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

struct Backdrop {
  FixedLab colour;
  float plainness;  ///< From 0 to 1.
};

Backdrop find_backdrop(const LabImage& lab) {
  std::vector<FixedLab> border = sample_border(lab);
  const std::vector<FixedLab> in_order = border;
  FixedLab colour{};
  for (int c = 0; c < 3; ++c) {
    const auto middle = border.begin() + std::ssize(border) / 2;
    std::ranges::nth_element(border, middle, {}, [c](const FixedLab& other) { return other[c]; });
    colour[c] = (*middle)[c];
  }
  std::array<float, 4> sides{};
  for (std::size_t i = 0; i < in_order.size(); ++i) {
    if (difference(in_order[i], colour) < kSame)
      sides[i % 4] += 4 / static_cast<float>(in_order.size());
  }
  std::ranges::sort(sides);
  const float best_three = sides[1] + sides[2] + sides[3];
  // Shoulders may take up most of one side. What takes up all of it is the ground.
  const float portrait = ramp(best_three / 3, 0.85F, 0.95F) * ramp(sides[0], 0, 0.06F);
  return {colour, std::max(portrait, ramp((sides[0] + best_three) / 4, 0.8F, 0.9F))};
}

struct Outside {
  Image<bool> reached;
  /// The share of its outline at which it still has the backdrop's colour.
  float plain_outline;
};

/// What can be reached from the backdrop at the border without crossing an edge: soft shadows and
/// uneven light too, but not what the object encloses, such as a white label.
Outside flood(const LabImage& lab, const FixedLab& backdrop) {
  const int width = lab.width();
  const int height = lab.height();
  Image<bool> reached(width, height);
  std::ranges::fill(reached.samples(), false);
  std::vector<std::array<int, 2>> pending;
  // Whether the pixel is a step too far.
  const auto blocks = [&](int x, int y, const FixedLab& from) {
    if (x < 0 || y < 0 || x >= width || y >= height || reached(x, y)) return false;
    if (difference(lab.at(x, y), from) >= kSame) return true;
    reached(x, y) = true;
    pending.push_back({x, y});
    return false;
  };
  for (int y = 0; y < height; ++y) {
    const int step = y == 0 || y == height - 1 ? 1 : std::max(width - 1, 1);
    for (int x = 0; x < width; x += step) blocks(x, y, backdrop);
  }
  float outline = 0;
  float plain = 0;
  while (!pending.empty()) {
    const auto [x, y] = pending.back();
    pending.pop_back();
    const FixedLab here = lab.at(x, y);
    for (const auto [u, v] : {std::array{x, y - 1}, {x, y + 1}, {x - 1, y}, {x + 1, y}}) {
      if (!blocks(u, v, here)) continue;
      ++outline;
      if (difference(here, backdrop) < kUnlike) ++plain;
    }
  }
  return {std::move(reached), plain / std::max(outline, 1.0F)};
}

}  // namespace

float mark_off_backdrop(const LabImage& lab, ImageView<std::uint8_t> map) {
  const Backdrop backdrop = find_backdrop(lab);
  if (backdrop.plainness == 0) return 0;
  const Outside outside = flood(lab, backdrop.colour);
  // A vignette's border is one colour too, but fades into the scene.
  const float sure = backdrop.plainness * ramp(outside.plain_outline, 0.25F, 0.5F);
  float most = 0;
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) {
      const float unlike = difference(lab.at(x, y), backdrop.colour);
      float value = map(x, y);
      if (!outside.reached(x, y)) {
        const float mark = sure * ramp(unlike, kUnlike, 2 * kUnlike);
        most = std::max(most, mark);
        value = std::max(value, 255 * mark);
      } else if (unlike < kSame) {
        value *= 1 - sure;
      }
      map(x, y) = static_cast<std::uint8_t>(value);
    }
  }
  return most;
}

}  // namespace smalti::salient
