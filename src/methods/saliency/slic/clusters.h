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

/// Stands for the colour of the pixel that a centre is on.
constexpr FixedLab kSeedColour{-1, -1, -1};

struct Centre {
  FixedLab colour;  ///< Or kSeedColour.
  float x;
  float y;
};

/// The cells that the centres start in.
struct SeedGrid {
  SeedGrid(int width, int height, int count);

  /// The fewest pixels that a superpixel may have.
  int least_area() const;

  int columns;
  int rows;
  double step_x;
  double step_y;
};

/// One centre for each cell, row by row.
std::vector<Centre> seed_centres(const SeedGrid& grid);

struct Clustering {
  double compactness;
  int iterations;
};

/// One iteration, on every `row_step`th row from `first_row`.
struct Pass {
  int first_row;
  int row_step;
};

/// How the k-means runs.
struct Schedule {
  Schedule(const SeedGrid& grid, const Clustering& settings);

  float spatial_weight;  ///< A squared pixel, in squared steps of colour.
  int reach_x;           ///< From a centre's nearest pixel to the farthest that may join it.
  int reach_y;
  /// Those before the last look at only about six rows of each cell, and at other rows each time.
  std::vector<Pass> passes;
};

/// Moves the centres, and returns each pixel's: -1 where none is in reach.
Image<std::int32_t> cluster(const LabImage& lab, const SeedGrid& grid, const Clustering& settings,
                            std::span<Centre> centres, const Context& context);

}  // namespace smalti::salient
