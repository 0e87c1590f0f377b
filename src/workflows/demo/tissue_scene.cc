#include "workflows/demo/tissue_scene.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/execution.h"
#include "methods/nuclei/scores/ellipse_pixels.h"
#include "workflows/phantom/random.h"

namespace smalti {
namespace {

using std::numbers::pi;

// Lengths are in micrometres.
constexpr double kMpp = TissueScene::kMpp;
constexpr int kSide = TissueScene::kSide;
constexpr double kWidth = kSide * kMpp;
constexpr double kEpithelium = 15;

struct Gland {
  double x;
  double y;
  double radius;
};
constexpr std::array<Gland, 4> kGlands{{{38, 36, 31}, {66, 104, 28}, {30, 166, 26}, {62, 222, 29}}};

/// From 0 to 1, and the same for the same arguments.
double chance(unsigned key, std::uint32_t x, std::uint32_t y) {
  return Random(key, std::uint64_t{x} << 32 | y).uniform(0, 1);
}

/// Smooth, from 0 to 1, with features one unit wide.
double noise(int key, double x, double y) {
  const auto left = static_cast<int>(std::floor(x));
  const auto top = static_cast<int>(std::floor(y));
  const auto ease = [](double t) { return t * t * (3 - 2 * t); };
  const auto row = [&](int j) {
    return std::lerp(chance(key, left, j), chance(key, left + 1, j), ease(x - left));
  };
  return std::lerp(row(top), row(top + 1), ease(y - top));
}

/// From 0 to 1 as `depth` passes zero, over about a micrometre.
double step(double depth) { return std::clamp(0.5 + depth, 0.0, 1.0); }

/// How far inside; negative outside.
double depth_in_glands(double x, double y) {
  double depth = -kWidth;
  for (const Gland& gland : kGlands) {
    depth = std::max(depth, gland.radius - std::hypot(x - gland.x, y - gland.y));
  }
  return depth;
}

double depth_in_tumour(double x, double y) {
  return 84 * (1 - std::hypot((x - 208) / 84, (y - 126) / 122)) + 16 * noise(1, x / 35, y / 35) - 8;
}

/// Across the stroma's fibres, which run roughly downwards.
double across_fibres(double x, double y) { return x + 7 * std::sin(y / 19 + x / 47); }

class Cells {
 public:
  Cells() {
    for (const Gland& gland : kGlands) line(gland);
    scatter(4000, 5.2, 1.8, 0.68, 0.5,
            [](double x, double y) { return depth_in_tumour(x, y) > 6; });
    const auto in_stroma = [](double x, double y) {
      return depth_in_tumour(x, y) < -4 && depth_in_glands(x, y) < -4;
    };
    scatter(90, 2.5, 0.5, 0.9, 1.15, in_stroma);
    for (int i = 0; i < 170; ++i) {
      const double x = kWidth * draw();
      const double y = kWidth * draw();
      const double angle = std::atan2(1, across_fibres(x, y) - across_fibres(x, y + 1));
      if (in_stroma(x, y)) place(x, y, 4.6 + 1.5 * draw(), 1.6 + 0.5 * draw(), angle, 0.85);
    }
  }

  std::vector<Nucleus> nuclei;
  std::vector<double> stains;

 private:
  double draw() { return random_.uniform(0, 1); }

  void place(double x, double y, double major, double minor, double angle, double stain) {
    const Nucleus n{x / kMpp, y / kMpp, major / kMpp, minor / kMpp, std::fmod(angle, pi)};
    const auto crowds = [&](const Nucleus& other) {
      const double towards = std::atan2(other.y - n.y, other.x - n.x);
      const auto reach = [&](const Nucleus& one) {
        return std::hypot(one.semi_major * std::cos(towards - one.angle),
                          one.semi_minor * std::sin(towards - one.angle));
      };
      const double distance = std::hypot(other.x - n.x, other.y - n.y);
      return distance < 80 && distance < reach(n) + reach(other) + 2;
    };
    if (std::ranges::any_of(nuclei, crowds)) return;
    nuclei.push_back(n);
    stains.push_back(stain * (0.85 + 0.3 * draw()));
  }

  void line(const Gland& gland) {
    const int count = static_cast<int>(2 * pi * (gland.radius - 6) / 7.4);
    for (int i = 0; i < count; ++i) {
      const double angle = 2 * pi * (i + 0.15 * draw()) / count;
      const double out = gland.radius - 5.2 - 1.6 * draw();
      const double major = 3.3 + 0.8 * draw();
      place(gland.x + out * std::cos(angle), gland.y + out * std::sin(angle), major,
            2.4 + 0.5 * draw(), angle, 0.8);
    }
  }

  /// Semi-major axes run from `least` to `least + spread`.
  template <class Where>
  void scatter(int tries, double least, double spread, double roundness, double stain,
               const Where& where) {
    for (int i = 0; i < tries; ++i) {
      std::array<double, 5> dice{};
      for (double& die : dice) die = draw();
      const double major = least + spread * dice[2];
      if (!where(kWidth * dice[0], kWidth * dice[1])) continue;
      place(kWidth * dice[0], kWidth * dice[1], major, major * std::lerp(roundness, 1.0, dice[3]),
            pi * dice[4], stain);
    }
  }

  Random random_{0, 0};
};

/// The amounts of haematoxylin and eosin.
using Stains = std::array<float, 2>;

Stains between_nuclei(double x, double y) {
  const double grain = noise(2, x / 0.8, y / 0.8);
  const double across = across_fibres(x, y);
  const double fibres = 0.6 * noise(3, across / 1.3, y / 14) + 0.4 * noise(4, across / 4, y / 30);
  const double collagen = std::max(0.02, 0.62 * fibres - 0.1) * (0.85 + 0.3 * grain);
  const double plasma = 0.1 + 0.13 * noise(5, x / 4, y / 4) + 0.08 * grain;
  const double gland = depth_in_glands(x, y) + 2 * noise(6, x / 5, y / 5) - 1;
  const double cells = std::max(step(gland), step(depth_in_tumour(x, y)));
  const double filled = 1 - 0.95 * step(gland - kEpithelium);
  return {static_cast<float>(filled * std::lerp(0.12 * collagen, 0.65 * plasma, cells)),
          static_cast<float>(filled * std::lerp(collagen, plasma, cells))};
}

void add_nucleus(const Nucleus& nucleus, double stain, Image<Stains>& stains) {
  EllipsePixels(nucleus).for_each_near(kSide, kSide, 3, [&](int i, int j, double level) {
    const double x = i * kMpp;
    const double y = j * kMpp;
    const double depth =
        (1 - std::sqrt(level)) * nucleus.semi_minor * kMpp + 0.5 * noise(7, x / 2, y / 2) - 0.25;
    const double inside = step(1.6 * depth);
    const double chromatin =
        0.55 + 0.4 * noise(8, x / 0.7, y / 0.7) + 0.3 * noise(9, x / 1.6, y / 1.6);
    const double membrane = 0.22 * (1 - step(depth - 0.9));
    auto& [haematoxylin, eosin] = stains(i, j);
    haematoxylin += inside * (stain * chromatin + membrane - haematoxylin);
    eosin += inside * (0.13 - eosin);
  });
}

}  // namespace

TissueScene make_tissue_scene() {
  constexpr std::array<double, 3> kHaematoxylin{0.62, 0.74, 0.27};
  constexpr std::array<double, 3> kEosin{0.14, 0.93, 0.33};
  Cells cells;
  Image<Stains> stains(kSide, kSide);
  parallel_for(kSide, [&](int y) {
    for (int x = 0; x < kSide; ++x) stains(x, y) = between_nuclei(x * kMpp, y * kMpp);
  });
  for (std::size_t i = 0; i < cells.nuclei.size(); ++i) {
    add_nucleus(cells.nuclei[i], cells.stains[i], stains);
  }
  Picture picture(kSide, kSide, 3);
  parallel_for(kSide, [&](int y) {
    for (int x = 0; x < kSide; ++x) {
      const double light = 242 + 5 * chance(10, x, y);
      for (int c = 0; c < 3; ++c) {
        const double density = stains(x, y)[0] * kHaematoxylin[c] + stains(x, y)[1] * kEosin[c];
        picture(x, y, c) = std::lround(light * std::exp(-std::numbers::ln10 * density));
      }
    }
  });
  return {std::move(picture), std::move(cells.nuclei)};
}

}  // namespace smalti
