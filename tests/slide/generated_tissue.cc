#include "generated_tissue.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/execution.h"

namespace smalti {
namespace {

constexpr int kSquare = 16;  // um

using Density = std::array<double, 3>;
constexpr Density kHaematoxylin = {0.65, 0.70, 0.29};
constexpr Density kEosin = {0.12, 0.95, 0.28};
constexpr Density kDab = {0.27, 0.57, 0.78};

/// From 0 to 1.
double chance(std::uint64_t key, std::uint64_t x, std::uint64_t y) {
  std::uint64_t bits = key * 0x9e3779b97f4a7c15 + (x << 32 | y);
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
  return static_cast<double>(bits >> 40) / (1 << 24);
}

struct Cell {
  double x, y, major, minor, cos, sin, stain;
  bool brown;
};

class Section {
 public:
  explicit Section(const TissueRecipe& recipe)
      : recipe_(recipe), columns_(recipe.width / kSquare), rows_(recipe.height / kSquare) {
    for (int i = 0; i < columns_ * rows_; ++i) {
      const auto draw = [&](int what) { return chance(recipe.seed, i, what); };
      const int column = i % columns_;
      const int row = i / columns_;
      const double major = draw(0) < 0.9 ? 3.2 + 2.2 * draw(1) : 0;
      const double angle = std::numbers::pi * draw(2);
      // The squares' middles lie on the picture's edges.
      cells_.push_back({column * kSquare + 5 * (draw(3) - 0.5), row * kSquare + 5 * (draw(4) - 0.5),
                        major, major * (0.65 + 0.3 * draw(5)), std::cos(angle), std::sin(angle),
                        0.65 + 0.4 * draw(6), draw(7) < recipe.dab});
    }
  }

  const std::vector<Cell>& cells() const { return cells_; }

  Density at(double x, double y) const {
    const auto column = static_cast<int>(std::lround(x / kSquare));
    const auto row = static_cast<int>(std::lround(y / kSquare));
    const Cell& cell = cells_[row % rows_ * columns_ + column % columns_];
    const double dx = x - (column == columns_ ? recipe_.width : 0) - cell.x;
    const double dy = y - (row == rows_ ? recipe_.height : 0) - cell.y;
    double inside = 0;
    if (cell.major > 0) {
      const double u = (dx * cell.cos + dy * cell.sin) / cell.major;
      const double v = (dy * cell.cos - dx * cell.sin) / cell.minor;
      inside = std::clamp(0.5 + (1 - std::sqrt(u * u + v * v)) * cell.minor / 0.7, 0.0, 1.0);
    }
    const double grain = noise(x, y, 1);
    const double stroma = 0.06 + 0.22 * noise(x, y, 8) + 0.1 * noise(x, y, 2) + 0.1 * grain;
    const double nuclear = inside * cell.stain * (0.7 + 0.5 * grain);
    Density density;
    for (int c = 0; c < 3; ++c) {
      const double around =
          recipe_.dab > 0 ? 0.25 * kHaematoxylin[c] : kEosin[c] + 0.15 * kHaematoxylin[c];
      density[c] =
          stroma * (1 - inside / 2) * around + nuclear * (cell.brown ? kDab : kHaematoxylin)[c];
    }
    return density;
  }

 private:
  /// Smooth, from 0 to 1, with features of `size` um.
  double noise(double x, double y, int size) const {
    const auto left = static_cast<int>(x / size);
    const auto top = static_cast<int>(y / size);
    const auto corner = [&](int i, int j) {
      return chance(recipe_.seed + 1000 * size, (left + i) % (recipe_.width / size),
                    (top + j) % (recipe_.height / size));
    };
    const auto mix = [](double a, double b, double t) { return a + (b - a) * t; };
    const double across = x / size - left;
    return mix(mix(corner(0, 0), corner(1, 0), across), mix(corner(0, 1), corner(1, 1), across),
               y / size - top);
  }

  TissueRecipe recipe_;
  int columns_;
  int rows_;
  std::vector<Cell> cells_;
};

std::uint8_t to_level(double value) {
  return static_cast<std::uint8_t>(std::clamp(value + 0.5, 0.0, 255.0));
}

}  // namespace

Tissue generate_tissue(const TissueRecipe& recipe) {
  const Section section(recipe);
  const double mpp = recipe.mpp;
  Tissue tissue{
      Picture(static_cast<int>(recipe.width / mpp), static_cast<int>(recipe.height / mpp), 3)};
  parallel_for(tissue.picture.height(), [&](std::size_t row) {
    const auto y = static_cast<int>(row);
    for (int x = 0; x < tissue.picture.width(); ++x) {
      const Density density = section.at((x + 0.5) * mpp, (y + 0.5) * mpp);
      const double camera = 6 * (chance(0, x, y) - 0.5);
      for (int c = 0; c < 3; ++c) {
        const float light = std::exp(static_cast<float>(-std::numbers::ln10 * density[c]));
        tissue.picture(x, y, c) = to_level(kGlass[c] * static_cast<double>(light) + camera);
      }
    }
  });
  for (const Cell& cell : section.cells()) {
    if (cell.major == 0) continue;
    tissue.nuclei.push_back({.x = std::fmod(cell.x + recipe.width, recipe.width) / mpp,
                             .y = std::fmod(cell.y + recipe.height, recipe.height) / mpp,
                             .semi_major = cell.major / mpp,
                             .semi_minor = cell.minor / mpp,
                             .angle = std::atan2(cell.sin, cell.cos),
                             .area = std::numbers::pi * cell.major * cell.minor});
  }
  return tissue;
}

void paint(Picture& picture, Rgb colour, int grain, const std::function<bool(int, int)>& inside) {
  for (int y = 0; y < picture.height(); ++y) {
    for (int x = 0; x < picture.width(); ++x) {
      if (!inside(x, y)) continue;
      const double change = 2 * grain * (chance(1, x, y) - 0.5);
      for (int c = 0; c < 3; ++c) picture(x, y, c) = to_level(colour[c] + change);
    }
  }
}

}  // namespace smalti
