// Masks on grids that are fixed to the slide, so that no tiling can change what they say.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "methods/nuclei/candidate.h"
#include "smalti/image.h"

namespace smalti::nuclei {

/// Cells from the slide's corner on. Those at the edges stand for what lies beyond them too.
struct CellGrid {
  /// In working pixels.
  double cell_width = 1;
  double cell_height = 1;
  int columns = 1;
  int rows = 1;

  Rectangle all() const { return {0, 0, columns, rows}; }
  int column_at(double x) const;
  int row_at(double y) const;
  /// The cells of all points in these working pixels, their far edges included.
  Rectangle under(const Rectangle& pixels) const;
};

/// A yes or a no for each of some cells. It must be asked about those cells only.
class CellMask {
 public:
  /// Threads may set different cells at once.
  CellMask(const CellGrid& grid, const Rectangle& cells, bool value);
  /// One cell, which is the whole slide, and is set.
  CellMask() : CellMask(CellGrid(), CellGrid().all(), true) {}

  const CellGrid& grid() const { return grid_; }
  std::uint8_t& operator()(int column, int row) { return set_[index(column, row)]; }
  std::span<const std::uint8_t> values() const { return set_; }

  /// A bit for each cell.
  std::vector<std::byte> bits() const;
  /// Sets the cells that are set in the bits() of a mask like this one.
  void include(std::span<const std::byte> bits);

  /// The point is in working pixels.
  bool at(double x, double y) const {
    return set_[index(grid_.column_at(x), grid_.row_at(y))] != 0;
  }
  bool at(const Candidate& candidate) const {
    return at(1.0 * candidate.x / kSubpixels, 1.0 * candidate.y / kSubpixels);
  }
  /// True if at() is for any point of these working pixels.
  bool any_in(const Rectangle& pixels) const;

 private:
  std::size_t index(int column, int row) const {
    return static_cast<std::size_t>(row - cells_.y) * cells_.width + (column - cells_.x);
  }

  CellGrid grid_;
  Rectangle cells_;
  std::vector<std::uint8_t> set_;
};

}  // namespace smalti::nuclei
