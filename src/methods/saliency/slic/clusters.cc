#include "methods/saliency/slic/clusters.h"

#include <algorithm>
#include <cmath>

#include "core/execution.h"
#include "core/rounding.h"
#include "methods/saliency/slic/tile.h"

namespace smalti::salient {
namespace {

int nearest_count(double wanted, int most) {
  return static_cast<int>(std::clamp(std::round(wanted), 1.0, static_cast<double>(most)));
}

/// Covers the pass's rows, and lists the centres that reach each tile.
void plan_tiles(const LabImage& lab, const Schedule& schedule, std::span<const Centre> centres,
                Pass pass, std::vector<Tile>& tiles) {
  const auto [first_row, row_step] = pass;
  const int rows = divide_up(lab.height() - first_row, row_step);
  const int across = divide_up(lab.width(), kTileWidth);
  tiles.resize(static_cast<std::size_t>(across) * divide_up(rows, kTileRows));
  for (int i = 0; i < std::ssize(tiles); ++i) {
    Tile& tile = tiles[i];
    const int top = i / across * kTileRows;
    tile.x = i % across * kTileWidth;
    tile.y = first_row + top * row_step;
    tile.columns = std::min(kTileWidth, lab.width() - tile.x);
    tile.rows = std::min(kTileRows, rows - top);
    tile.row_step = row_step;
    tile.visits.clear();
  }
  const int reach_x = schedule.reach_x;
  const int reach_y = schedule.reach_y;
  for (int i = 0; i < std::ssize(centres); ++i) {
    const auto x = static_cast<int>(std::lrint(centres[i].x));
    const auto y = static_cast<int>(std::lrint(centres[i].y)) - first_row;
    const int left = std::max(0, x - reach_x);
    const int right = std::min(lab.width(), x + reach_x + 1);
    const int top = divide_up(std::max(0, y - reach_y), row_step);
    const int bottom = std::min(rows, divide_up(y + reach_y + 1, row_step));
    for (int row = top / kTileRows * kTileRows; row < bottom; row += kTileRows) {
      for (int column = left / kTileWidth * kTileWidth; column < right; column += kTileWidth) {
        tiles[row / kTileRows * across + column / kTileWidth].visits.push_back(
            {i, std::max(left - column, 0), std::min(right - column, kTileWidth),
             std::max(top - row, 0), std::min(bottom - row, kTileRows)});
      }
    }
  }
}

/// A centre that won no pixel stays where it is.
void move_centres(const std::vector<Tile>& tiles, std::span<Centre> centres) {
  std::vector<std::array<std::int64_t, 6>> totals(centres.size());
  for (const Tile& tile : tiles) {
    for (const Visit& visit : tile.visits) {
      auto& total = totals[visit.centre];
      const std::int64_t count = visit.sums[5];
      for (int c = 0; c < 3; ++c) total[c] += visit.sums[c];
      total[3] += visit.sums[3] + count * tile.x;
      total[4] += std::int64_t{visit.sums[4]} * tile.row_step + count * tile.y;
      total[5] += count;
    }
  }
  for (std::size_t i = 0; i < centres.size(); ++i) {
    const auto& total = totals[i];
    if (total[5] == 0) continue;
    const auto mean = [&](int j) {
      return static_cast<double>(total[j]) / static_cast<double>(total[5]);
    };
    for (int c = 0; c < 3; ++c) centres[i].colour[c] = static_cast<int>(std::lrint(mean(c)));
    centres[i].x = static_cast<float>(mean(3));
    centres[i].y = static_cast<float>(mean(4));
  }
}

}  // namespace

SeedGrid::SeedGrid(int width, int height, int count) {
  // The short side first, so that a strip still gets its count.
  const int shorter = std::min(width, height);
  const int longer = std::max(width, height);
  const int few = nearest_count(std::sqrt(static_cast<double>(count) * shorter / longer), shorter);
  const int many = nearest_count(static_cast<double>(count) / few, longer);
  columns = width < height ? few : many;
  rows = width < height ? many : few;
  step_x = static_cast<double>(width) / columns;
  step_y = static_cast<double>(height) / rows;
}

int SeedGrid::least_area() const {
  // Through a float, so that a whole number is not rounded up for its last bit.
  return static_cast<int>(std::ceil(static_cast<float>(step_x * step_y / 4)));
}

std::vector<Centre> seed_centres(const SeedGrid& grid) {
  std::vector<Centre> centres;
  centres.reserve(static_cast<std::size_t>(grid.columns) * grid.rows);
  for (int row = 0; row < grid.rows; ++row) {
    for (int column = 0; column < grid.columns; ++column) {
      const auto x = static_cast<int>((column + 0.5) * grid.step_x);
      const auto y = static_cast<int>((row + 0.5) * grid.step_y);
      centres.push_back({kSeedColour, static_cast<float>(x), static_cast<float>(y)});
    }
  }
  return centres;
}

Schedule::Schedule(const SeedGrid& grid, const Clustering& settings)
    : reach_x(static_cast<int>(std::ceil(grid.step_x))),
      reach_y(static_cast<int>(std::ceil(grid.step_y))) {
  const double scale = settings.compactness * kLabScale;
  spatial_weight = static_cast<float>(scale * scale / (grid.step_x * grid.step_y));
  const int step = std::max(1, static_cast<int>(grid.step_y / 6));
  for (int left = settings.iterations - 1; left > 0; --left) passes.push_back({left % step, step});
  passes.push_back({0, 1});
}

Image<std::int32_t> cluster(const LabImage& lab, const SeedGrid& grid, const Clustering& settings,
                            std::span<Centre> centres, const Context& context) {
  for (Centre& centre : centres) {
    if (centre.colour != kSeedColour) continue;
    centre.colour = lab.at(static_cast<int>(centre.x), static_cast<int>(centre.y));
  }
  const Schedule schedule(grid, settings);
  Image<std::int32_t> labels(lab.width(), lab.height());
  std::vector<Tile> tiles;
  for (const Pass& pass : schedule.passes) {
    const bool last = &pass == &schedule.passes.back();
    plan_tiles(lab, schedule, centres, pass, tiles);
    parallel_for(tiles.size(), [&](std::size_t i) {
      throw_if_cancelled(context);
      assign_tile(lab, centres, schedule.spatial_weight, tiles[i],
                  last ? labels.view() : ImageView<std::int32_t>{});
    });
    if (!last) move_centres(tiles, centres);
  }
  return labels;
}

}  // namespace smalti::salient
