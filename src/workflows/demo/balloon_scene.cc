// Lengths are in heights of the picture, from its top left corner.
#include "workflows/demo/balloon_scene.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/execution.h"
#include "workflows/phantom/random.h"

namespace smalti {
namespace {

struct Colour {
  double red;
  double green;
  double blue;

  Colour operator*(double light) const { return {red * light, green * light, blue * light}; }
};

double mix(double a, double b, double share) { return a + (b - a) * share; }

Colour mix(const Colour& a, const Colour& b, double share) {
  return {mix(a.red, b.red, share), mix(a.green, b.green, share), mix(a.blue, b.blue, share)};
}

/// 0 up to `from`, 1 from `to` on, and smooth between.
double ease(double from, double to, double value) {
  const double t = std::clamp((value - from) / (to - from), 0.0, 1.0);
  return t * t * (3 - 2 * t);
}

/// Roughly from -1 to 1, with detail at ever finer scales.
double roughness(double x, double y, unsigned seed) {
  double sum = 0;
  for (int octave = 0; octave < 5; ++octave, x = 2 * x + 0.37, y = 2 * y + 0.61) {
    const int column = static_cast<int>(std::floor(x));
    const int row = static_cast<int>(std::floor(y));
    const auto along = [&](int at_row) {
      const auto at = [&](int at_column) {
        return Random(seed + octave, at_row * 65537 + at_column).within(1);
      };
      return mix(at(column), at(column + 1), ease(0, 1, x - column));
    };
    sum += mix(along(row), along(row + 1), ease(0, 1, y - row)) * 0.7 / (1 << octave);
  }
  return sum;
}

Colour landscape(double x, double y, double pixel) {
  constexpr Colour kHaze{205, 220, 232};
  Colour colour = mix({72, 128, 200}, kHaze, ease(-0.15, 0.75, y));
  const double cloud = roughness(2.4 * x, 7 * y, 10);
  colour = mix(colour, Colour{246, 246, 248} * (1 - 0.14 * ease(0.2, 0.9, cloud)),
               0.8 * ease(0, 0.6, cloud));
  for (int ridge = 0; ridge < 4; ++ridge) {
    const double crest =
        0.62 + 0.08 * ridge + (0.085 - 0.012 * ridge) * roughness(2.2 * x, ridge, 20 + 7 * ridge);
    if (y < crest - pixel) continue;
    const double woods = ease(-0.15, 0.2, roughness(9 * x, 26 * y, 60 + ridge));
    const Colour ground = mix({112, 136, 68}, {48, 84, 52}, woods) *
                          (1 + 0.07 * ridge * roughness(70 * x, 110 * y, 70));
    const double haze = 0.82 - 0.25 * ridge + 0.12 * ease(0, 0.12, y - crest);
    colour = mix(colour, mix(ground, {150, 176, 208}, haze), ease(-pixel, pixel, y - crest));
  }
  return colour;
}

struct Layer {
  Colour colour{};
  double cover = 0;
};

constexpr double kRadius = 0.215;

/// x and y are in radii, from the centre of the envelope's round top.
Layer envelope(double x, double y, double pixel) {
  constexpr double kShoulder = 0.62;
  constexpr double kMouth = 1.42;
  const auto circle = [](double at) { return std::sqrt(std::max(1 - at * at, 1e-9)); };
  // Below the shoulder, the outline follows the circle's tangent.
  const double tangent = (1 - kShoulder * y) / circle(kShoulder);
  const double half_width = y < kShoulder ? circle(y) : tangent;
  const double inside =
      y < kShoulder ? 1 - std::hypot(x, y) : (tangent - std::abs(x)) * circle(kShoulder);
  const double cover = ease(-pixel, pixel, std::min(inside, kMouth - y));
  if (cover == 0) return {};

  const double across = std::clamp(x / half_width, -1.0, 1.0);
  const double gore = std::asin(across) / std::numbers::pi * 9 + 10.5;
  const double bulge = std::sin(std::numbers::pi * gore);
  const Colour cloth = mix({216, 44, 40}, {246, 128, 30}, ease(-0.12, 0.12, bulge));
  const double level = std::min(y, kShoulder);
  const double sun = circle(level) * (0.7 * circle(across) - 0.5 * across) - 0.45 * level;
  return {cloth * (0.7 + 0.36 * sun + 0.1 * std::sqrt(std::abs(bulge))), cover};
}

Layer basket(double x, double y, double pixel) {
  const double wicker =
      std::min(0.115 - 0.12 * (y - 1.54) - std::abs(x), 0.09 - std::abs(y - 1.62));
  const double rope =
      std::min(0.008 - std::abs(std::abs(x) - 0.14 + 0.3 * (y - 1.42)), 0.08 - std::abs(y - 1.48));
  return {Colour{132, 76, 40} * (0.9 - 1.8 * x), ease(-pixel, pixel, std::max(wicker, rope))};
}

}  // namespace

BalloonScene make_balloon_scene(int width, int height) {
  BalloonScene scene{Picture(width, height, 3), Image<std::uint8_t>(width, height)};
  const double pixel = 1.0 / height;
  parallel_for(height, [&](std::size_t index) {
    const auto row = static_cast<int>(index);
    Random grain(1, row);
    for (int column = 0; column < width; ++column) {
      const double x = (column + 0.5) * pixel;
      const double y = (row + 0.5) * pixel;
      Colour colour = landscape(x, y, pixel);
      double cover = 0;
      for (const auto part : {basket, envelope}) {
        const Layer layer =
            part((x - 0.6 * width * pixel) / kRadius, (y - 0.37) / kRadius, pixel / kRadius);
        colour = mix(colour, layer.colour, layer.cover);
        cover = mix(cover, 1, layer.cover);
      }
      scene.mask(column, row) = cover > 0.5 ? 255 : 0;
      std::uint8_t* sample = &scene.photo(column, row);
      for (const double level : {colour.red, colour.green, colour.blue}) {
        *sample++ = std::clamp(level + grain.within(2), 0.0, 255.0);
      }
    }
  });
  return scene;
}

}  // namespace smalti
