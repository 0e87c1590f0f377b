// Generated tissue sections, which can be scanned at any pixel size.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "smalti/image.h"
#include "smalti/nucleus.h"

namespace smalti::nuclei {

/// Of red, green and blue light.
using Density = std::array<double, 3>;

/// Ruifrok and Johnston's stains, for an amount of 1.
constexpr Density kHaematoxylin = {0.651, 0.701, 0.290};
constexpr Density kEosin = {0.070, 0.992, 0.110};
constexpr Density kDab = {0.269, 0.568, 0.778};

Density mixture(double haematoxylin, double eosin, double dab = 0);

/// From 0 to 1, and the same for the same arguments.
double chance(std::uint64_t key, std::uint64_t x, std::uint64_t y);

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
  /// Makes the background the stain of a stroma, of which there is more in some places, and the
  /// nuclei grainier. Both textures are alike at opposite edges.
  bool fibrous = false;
  std::array<double, 3> light = {255, 255, 255};
  int seed = 1;
};

/// Nuclei of random shapes, up to `jitter` from the inner points of a square grid.
Section grid_of_cells(double width, double height, double spacing, double jitter);

}  // namespace smalti::nuclei
