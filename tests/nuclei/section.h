// Generated tissue sections, which can be scanned at any pixel size.
#pragma once

#include <array>
#include <vector>

#include "smalti/image.h"
#include "smalti/nuclei.h"

namespace smalti::nuclei {

/// Of red, green and blue light.
using Density = std::array<double, 3>;

/// Ruifrok and Johnston's stains, for an amount of 1.
constexpr Density kHaematoxylin = {0.651, 0.701, 0.290};
constexpr Density kEosin = {0.070, 0.992, 0.110};
constexpr Density kDab = {0.269, 0.568, 0.778};

Density mixture(double haematoxylin, double eosin, double dab = 0);

/// In micrometres.
struct Cell {
  /// Below 1 inside the nucleus.
  double radius_at(double at_x, double at_y) const;
  double area() const;

  double x;
  double y;
  double major;
  double minor;
  double angle;
  Density stain = mixture(0.8, 0.15);
};

struct Section {
  /// With some grain and noise.
  Picture scan(PixelSize pixel) const;

  double width;
  double height;
  std::vector<Cell> cells;
  Density background = mixture(0.06, 0.2);
};

/// Nuclei of random shapes, up to `jitter` from the inner points of a square grid.
Section grid_of_cells(double width, double height, double spacing, double jitter);

}  // namespace smalti::nuclei
