#include "section.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "core/execution.h"

namespace smalti::nuclei {
namespace {

double uniform(std::mt19937& random, double least, double most) {
  return least + (most - least) * static_cast<double>(random()) / std::mt19937::max();
}

/// Smooth, from 0 to 1, with features of `size` um.
double noise(const Section& section, double x, double y, int size) {
  const auto left = static_cast<int>(x / size);
  const auto top = static_cast<int>(y / size);
  const auto columns = static_cast<int>(std::ceil(section.width / size));
  const auto rows = static_cast<int>(std::ceil(section.height / size));
  const auto corner = [&](int i, int j) {
    return chance(section.seed + 1000 * size, (left + i) % columns, (top + j) % rows);
  };
  const auto mix = [](double a, double b, double t) { return a + (b - a) * t; };
  const double across = x / size - left;
  return mix(mix(corner(0, 0), corner(1, 0), across), mix(corner(0, 1), corner(1, 1), across),
             y / size - top);
}

/// Along the line at `y`, in the middle of each `step`.
std::vector<Density> densities(const Section& section, double y, double step, int count) {
  std::vector<Density> row(count, section.background);
  for (int i = 0; section.fibrous && i < count; ++i) {
    const auto at = [&](int size) { return noise(section, (i + 0.5) * step, y, size); };
    const double stroma = 0.06 + 0.22 * at(8) + 0.1 * at(2) + 0.1 * at(1);
    for (double& density : row[i]) density *= stroma;
  }
  const double edge = section.fibrous ? 0.7 : 0.6;
  const double hidden = section.fibrous ? 0.5 : 1;  // Of what lies under a nucleus.
  for (const Cell& cell : section.cells) {
    const double reach = cell.major + 1;
    if (std::abs(y - cell.y) > reach) continue;
    const auto index = [&](double x) { return std::clamp(static_cast<int>(x / step), 0, count); };
    for (int i = index(cell.x - reach); i < index(cell.x + reach + step); ++i) {
      const double x = (i + 0.5) * step;
      const double depth = (1 - cell.radius_at(x, y)) * cell.minor;
      const double inside = std::clamp(0.5 + depth / edge, 0.0, 1.0);
      const double grain = section.fibrous ? 0.7 + 0.5 * noise(section, x, y, 1)
                                           : 1 + 0.12 * std::sin(3 * x + y) * std::sin(2.6 * y - x);
      for (int c = 0; c < 3; ++c)
        row[i][c] += inside * (grain * cell.stain[c] - hidden * row[i][c]);
    }
  }
  return row;
}

}  // namespace

double chance(std::uint64_t key, std::uint64_t x, std::uint64_t y) {
  std::uint64_t bits = key * 0x9e3779b97f4a7c15 + (x << 32 | y);
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
  return static_cast<double>(bits >> 40) / (1 << 24);
}

Density mixture(double haematoxylin, double eosin, double dab) {
  Density sum;
  for (int c = 0; c < 3; ++c) {
    sum[c] = haematoxylin * kHaematoxylin[c] + eosin * kEosin[c] + dab * kDab[c];
  }
  return sum;
}

double Cell::radius_at(double at_x, double at_y) const {
  const double along = (at_x - x) * std::cos(angle) + (at_y - y) * std::sin(angle);
  const double across = (at_y - y) * std::cos(angle) - (at_x - x) * std::sin(angle);
  return std::hypot(along / major, across / minor);
}

double Cell::area() const { return std::numbers::pi * major * minor; }

Picture Section::scan(PixelSize pixel) const {
  Picture picture(static_cast<int>(std::lround(width / pixel.x)),
                  static_cast<int>(std::lround(height / pixel.y)), 3);
  parallel_for(picture.height(), [&](int y) {
    const auto row = densities(*this, (y + 0.5) * pixel.y, pixel.x, picture.width());
    for (int x = 0; x < picture.width(); ++x) {
      const double camera = 6 * (chance(0, x, y) - 0.5);
      for (int c = 0; c < 3; ++c) {
        const double share = std::exp(static_cast<float>(-std::numbers::ln10 * row[x][c]));
        picture(x, y, c) = std::clamp(light[c] * share + camera + 0.5, 0.0, 255.0);
      }
    }
  });
  return picture;
}

Section grid_of_cells(double width, double height, double spacing, double jitter) {
  std::mt19937 random(2);
  Section section{width, height};
  for (int row = 1; (row + 0.5) * spacing <= height; ++row) {
    for (int column = 1; (column + 0.5) * spacing <= width; ++column) {
      section.cells.push_back({column * spacing + uniform(random, -jitter, jitter),
                               row * spacing + uniform(random, -jitter, jitter),
                               uniform(random, 3.8, 5), uniform(random, 2.8, 3.6),
                               uniform(random, 0, std::numbers::pi)});
    }
  }
  return section;
}

}  // namespace smalti::nuclei
