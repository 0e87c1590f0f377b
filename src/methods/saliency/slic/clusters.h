// The k-means part of SLIC. All of it is in integers, or in floats that no compiler can fuse, so
// that every instruction set and number of threads gives the same clusters.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "methods/saliency/pixels/lab.h"
#include "smalti/context.h"
#include "smalti/image.h"

namespace smalti::salient {

struct Centre {
  FixedLab colour;
  float x;
  float y;
};

/// The cells that the centres start in.
struct SeedGrid {
  SeedGrid(int width, int height, int count);

  int columns;
  int rows;
  double step_x;
  double step_y;
};

/// One centre for each cell, row by row.
std::vector<Centre> seed_centres(const LabImage& lab, const SeedGrid& grid);

struct Clustering {
  double compactness;
  int iterations;
};

/// Moves the centres, and returns each pixel's: -1 where none is in reach. The iterations before
/// the last look at only about six rows of each cell, and at other rows each time.
Image<std::int32_t> cluster(const LabImage& lab, const SeedGrid& grid, const Clustering& settings,
                            std::span<Centre> centres, const Context& context);

}  // namespace smalti::salient
