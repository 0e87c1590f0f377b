#include "workflows/nuclei/cell_mask.h"

#include <algorithm>
#include <cstring>

namespace smalti::nuclei {

int CellGrid::column_at(double x) const {
  return static_cast<int>(std::clamp<double>(x / cell_width, 0, columns - 1));
}

int CellGrid::row_at(double y) const {
  return static_cast<int>(std::clamp<double>(y / cell_height, 0, rows - 1));
}

Rectangle CellGrid::under(const Rectangle& pixels) const {
  const int column = column_at(pixels.x);
  const int row = row_at(pixels.y);
  return {column, row, column_at(pixels.x + pixels.width) - column + 1,
          row_at(pixels.y + pixels.height) - row + 1};
}

CellMask::CellMask(const CellGrid& grid, const Rectangle& cells, bool value)
    : grid_(grid),
      cells_(cells),
      set_(static_cast<std::size_t>(cells.width) * cells.height, value) {}

std::vector<std::byte> CellMask::bits() const {
  std::vector<std::byte> bits((set_.size() + 7) / 8);
  for (std::size_t i = 0; i < set_.size(); ++i) bits[i / 8] |= std::byte{set_[i]} << i % 8;
  return bits;
}

void CellMask::include(std::span<const std::byte> bits) {
  for (std::size_t first = 0; first < set_.size(); first += 8) {
    std::size_t i = first;
    for (auto rest = std::to_integer<int>(bits[first / 8]); rest != 0; rest >>= 1) {
      set_[i++] |= rest & 1;
    }
  }
}

bool CellMask::any_in(const Rectangle& pixels) const {
  const Rectangle cells = grid_.under(pixels);
  for (int row = cells.y; row < cells.y + cells.height; ++row) {
    if (std::memchr(&set_[index(cells.x, row)], 1, cells.width) != nullptr) return true;
  }
  return false;
}

}  // namespace smalti::nuclei
