#include "workflows/nuclei/fluorescence.h"

#include <algorithm>
#include <cstdint>
#include <mutex>

#include "core/execution.h"

namespace smalti::nuclei {
namespace {

/// Tiles of 256 pixels along each side of the sample.
constexpr int kSampleSide = 6;
/// Grey things that are shorter than this on average, in micrometres, are not a field of glass.
constexpr double kLongestSpot = 40;

struct Census {
  std::int64_t pixels = 0;
  std::int64_t dark = 0;
  std::int64_t dim = 0;  // Dark, or with a channel that has next to no light.
  std::int64_t lit = 0;  // Anything but the black of a surround.
  std::int64_t coloured = 0;
  std::int64_t brightfield = 0;  // Glass, or a stain with light through it.
  std::int64_t spots = 0;        // Steps along a row from black to bright.

  void add_row(const std::uint8_t* rgb, int width) {
    bool after_black = false;
    for (int x = 0; x < width; ++x, rgb += 3) {
      const auto [least, most] = std::minmax({rgb[0], rgb[1], rgb[2]});
      const bool has_colour = most - least > 12;
      const bool black = most < 40 && !has_colour;
      dark += static_cast<int>(most < 70);
      dim += static_cast<int>(most < 70 || least < 30);
      lit += static_cast<int>(!black);
      coloured += static_cast<int>(has_colour);
      brightfield += static_cast<int>(least >= 180 || (least >= 50 && most >= 120 && has_colour));
      spots += static_cast<int>(after_black && most >= 80);
      after_black = black || (after_black && most < 80);
    }
    pixels += width;
  }
};

/// The `i`th of `count` places, evenly spread among `all`.
int spread(int i, int count, int all) { return (2 * i + 1) * all / (2 * count); }

}  // namespace

bool looks_fluorescent(const slide::Layer& layer, double pixel) {
  constexpr int kRowStep = 4;
  const slide::TileGrid& grid = layer.grid();
  const int side = std::max(2, kSampleSide * 256 / std::max(layer.level().grid.tile_width, 128));
  const int columns = std::min(side, grid.columns());
  const int rows = std::min(side, grid.rows());
  Census census;
  std::mutex mutex;
  parallel_for(static_cast<std::size_t>(columns) * rows, [&](std::size_t i) {
    const int column = spread(static_cast<int>(i) % columns, columns, grid.columns());
    const int row = spread(static_cast<int>(i) / columns, rows, grid.rows());
    Picture tile(grid.tile_width, grid.tile_height, 3);
    if (!layer.read(column, row, tile.view())) return;
    const Rectangle visible = grid.visible(column, row);
    const std::lock_guard lock(mutex);
    for (int y = 0; y < visible.height; y += kRowStep) census.add_row(tile.row(y), visible.width);
  });

  if (2 * census.dim < census.pixels || 10 * census.dark < census.pixels) return false;
  const bool grey = 100 * census.coloured < census.lit;
  return 10 * census.brightfield < census.lit ||
         (grey && static_cast<double>(census.lit) * pixel <
                      kLongestSpot * static_cast<double>(census.spots));
}

}  // namespace smalti::nuclei
