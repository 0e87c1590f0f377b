#include "section.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace smalti::nuclei {
namespace {

double uniform(std::mt19937& random, double least, double most) {
  return least + (most - least) * static_cast<double>(random()) / std::mt19937::max();
}

}  // namespace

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
  const int columns = static_cast<int>(std::lround(width / pixel.x));
  const int rows = static_cast<int>(std::lround(height / pixel.y));
  std::vector<Density> densities(static_cast<std::size_t>(columns) * rows, background);
  for (const Cell& cell : cells) {
    const auto index = [](double place, double size, int end) {
      return std::clamp(static_cast<int>(place / size), 0, end);
    };
    const double reach = cell.major + 2;
    const int right = index(cell.x + reach, pixel.x, columns);
    const int bottom = index(cell.y + reach, pixel.y, rows);
    for (int y = index(cell.y - reach, pixel.y, rows); y < bottom; ++y) {
      for (int x = index(cell.x - reach, pixel.x, columns); x < right; ++x) {
        const double at_x = (x + 0.5) * pixel.x;
        const double at_y = (y + 0.5) * pixel.y;
        const double depth = (1 - cell.radius_at(at_x, at_y)) * cell.minor;
        const double cover = std::clamp(0.5 + depth / 0.6, 0.0, 1.0);
        const double grain = 1 + 0.12 * std::sin(3 * at_x + at_y) * std::sin(2.6 * at_y - at_x);
        Density& density = densities[y * columns + x];
        for (int c = 0; c < 3; ++c) density[c] += cover * (grain * cell.stain[c] - density[c]);
      }
    }
  }
  std::mt19937 random(1);
  Picture picture(columns, rows, 3);
  std::uint8_t* sample = picture.row(0);
  for (const Density& density : densities) {
    for (const double value : density) {
      const double level = 255 * std::exp(-std::numbers::ln10 * value) + uniform(random, -3, 3);
      *sample++ = static_cast<std::uint8_t>(std::clamp(std::lround(level), 0L, 255L));
    }
  }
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
