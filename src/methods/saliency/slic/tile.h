// SLIC's kernel: one iteration on one tile of the picture.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "methods/saliency/slic/clusters.h"

namespace smalti::salient {

constexpr int kTileWidth = 256;
/// As many 11-bit values as add up within 16 bits.
constexpr int kTileRows = 32;

/// A centre whose window overlaps a tile. Columns and rows are counted within the tile.
struct Visit {
  int centre;
  int first_column;
  int end_column;
  int first_row;
  int end_row;
  /// Over the pixels that the centre won: L, a, b, column, row and 1.
  std::array<std::int32_t, 6> sums;
};

/// Its pixel (column, row) is the picture's (x + column, y + row * row_step).
struct Tile {
  int x;
  int y;
  int columns;
  int rows;
  int row_step;
  std::vector<Visit> visits;  ///< By rising centre, which is how ties are broken.
};

/// Gives each pixel to the nearest centre that visits it, where a squared pixel counts as
/// `spatial_weight` squared steps of colour. Writes that to `labels` if it has data, and otherwise
/// fills in the visits' sums.
void assign_tile(const LabImage& lab, std::span<const Centre> centres, float spatial_weight,
                 Tile& tile, ImageView<std::int32_t> labels);

}  // namespace smalti::salient
