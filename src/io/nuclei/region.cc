#include "io/nuclei/region.h"

#include <algorithm>
#include <cmath>

namespace smalti {
namespace {

constexpr double kCellsAcross = 1024;
/// Far more than any rounding error, in pixels.
constexpr double kSlack = 1e-3;

}  // namespace

double Region::Edge::x_at(double y) const {
  return top.x + (bottom.x - top.x) * (y - top.y) / (bottom.y - top.y);
}

Region::Region(const std::vector<Polygon>& polygons)
    : low_{HUGE_VAL, HUGE_VAL}, high_{-HUGE_VAL, -HUGE_VAL} {
  std::vector<Edge> edges;
  double length = 0;
  for (std::size_t polygon = 0; polygon < polygons.size(); ++polygon) {
    for (const std::vector<Point>& ring : polygons[polygon]) {
      for (std::size_t i = 0; i < ring.size(); ++i) {
        const Point from = ring[i];
        const Point to = ring[(i + 1) % ring.size()];
        const bool down = from.y < to.y;
        edges.push_back({down ? from : to, down ? to : from, static_cast<std::uint32_t>(polygon)});
        length += std::abs(to.x - from.x) + std::abs(to.y - from.y);
        low_ = {std::min(low_.x, from.x), std::min(low_.y, from.y)};
        high_ = {std::max(high_.x, from.x), std::max(high_.y, from.y)};
      }
    }
  }
  // The last term keeps the cells that edges cross in proportion to the number of edges.
  side_ = std::max({1.0, (high_.x - low_.x) / kCellsAcross, (high_.y - low_.y) / kCellsAcross,
                    length / (static_cast<double>(edges.size()) + kCellsAcross * kCellsAcross)});
  columns_ = column_of(high_.x) + 1;
  rows_.resize(row_of(high_.y) + 1);
  cells_.assign(rows_.size() * columns_, Cell::kOutside);
  for (const Edge& edge : edges) trace(edge);

  for (int row = 0; row < std::ssize(rows_); ++row) {
    Cell* const cells = &cells_[row * columns_];
    for (int column = 0; column < columns_; ++column) {
      if (cells[column] == Cell::kCrossed) continue;
      if (column > 0 && cells[column - 1] != Cell::kCrossed) {
        cells[column] = cells[column - 1];
      } else if (winds_round(low_.x + (column + 0.5) * side_, low_.y + (row + 0.5) * side_)) {
        cells[column] = Cell::kInside;
      }
    }
  }
}

int Region::column_of(double x) const {
  return static_cast<int>((std::clamp(x, low_.x, high_.x) - low_.x) / side_);
}

int Region::row_of(double y) const {
  return static_cast<int>((std::clamp(y, low_.y, high_.y) - low_.y) / side_);
}

void Region::trace(const Edge& edge) {
  const bool level = edge.top.y == edge.bottom.y;
  for (int row = row_of(edge.top.y - kSlack); row <= row_of(edge.bottom.y + kSlack); ++row) {
    const auto x_at = [&](double y) { return edge.x_at(std::clamp(y, edge.top.y, edge.bottom.y)); };
    const double from = level ? edge.top.x : x_at(low_.y + row * side_ - kSlack);
    const double to = level ? edge.bottom.x : x_at(low_.y + (row + 1) * side_ + kSlack);
    Cell* const cells = &cells_[row * columns_];
    std::fill(cells + column_of(std::min(from, to) - kSlack),
              cells + column_of(std::max(from, to) + kSlack) + 1, Cell::kCrossed);
    if (!level) rows_[row].push_back(edge);
  }
}

bool Region::winds_round(double x, double y) const {
  bool odd = false;
  std::uint32_t polygon = 0;
  for (const Edge& edge : rows_[row_of(y)]) {
    if (edge.polygon != polygon && odd) return true;
    polygon = edge.polygon;
    if (edge.top.y <= y && y < edge.bottom.y && edge.x_at(y) <= x) odd = !odd;
  }
  return odd;
}

bool Region::contains(double x, double y) const {
  if (!(x >= low_.x && x < high_.x && y >= low_.y && y < high_.y)) return false;
  const Cell cell = cells_[row_of(y) * columns_ + column_of(x)];
  return cell == Cell::kCrossed ? winds_round(x, y) : cell == Cell::kInside;
}

bool Region::may_touch(const Rectangle& pixels) const {
  const double right = static_cast<double>(pixels.x) + pixels.width;
  const double bottom = static_cast<double>(pixels.y) + pixels.height;
  if (right < low_.x || pixels.x > high_.x || bottom < low_.y || pixels.y > high_.y) return false;
  for (int row = row_of(pixels.y); row <= row_of(bottom); ++row) {
    const Cell* const cells = &cells_[row * columns_];
    if (std::any_of(cells + column_of(pixels.x), cells + column_of(right) + 1,
                    [](Cell cell) { return cell != Cell::kOutside; })) {
      return true;
    }
  }
  return false;
}

}  // namespace smalti
