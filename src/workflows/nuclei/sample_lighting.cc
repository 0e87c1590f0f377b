#include "workflows/nuclei/sample_lighting.h"

#include <algorithm>
#include <mutex>

#include "core/execution.h"
#include "io/slide/window_reader.h"
#include "methods/nuclei/exposure.h"
#include "smalti/error.h"

namespace smalti::nuclei {
namespace {

/// Tiles of 256 pixels along each side of the sample.
constexpr int kSampleSide = 6;

/// The `i`th of `count` places, evenly spread among `all`.
int spread(int i, int count, int all) { return (2 * i + 1) * all / (2 * count); }

}  // namespace

Lighting sample_lighting(const slide::Layer& layer) {
  constexpr int kRowStep = 4;
  const slide::TileGrid& grid = layer.grid();
  const int side = std::max(2, kSampleSide * 256 / std::max(layer.level().grid.tile_width, 128));
  const int columns = std::min(side, grid.columns());
  const int rows = std::min(side, grid.rows());
  Lighting lighting;
  std::mutex mutex;
  parallel_for(static_cast<std::size_t>(columns) * rows, [&](std::size_t i) {
    const int column = spread(static_cast<int>(i) % columns, columns, grid.columns());
    const int row = spread(static_cast<int>(i) / columns, rows, grid.rows());
    Picture tile(grid.tile_width, grid.tile_height, 3);
    if (!layer.read(column, row, tile.view())) return;
    const Rectangle visible = grid.visible(column, row);
    const std::lock_guard lock(mutex);
    lighting.add(tile.view().crop({0, 0, visible.width, visible.height}), kRowStep);
  });
  return lighting;
}

double gain_of(const slide::Slide& slide) {
  const slide::Layer full = slide::Layer::coarsest(slide, 1, /*exact=*/true);
  return gain_of(slide.width(), slide.height(), [&](std::span<const Rectangle> patches) {
    slide::WindowReader reader(full);
    for (const Rectangle& patch : patches) reader.expect(patch);
    Lighting lighting;
    std::mutex mutex;
    parallel_for(patches.size(), [&](std::size_t i) {
      Picture pixels(patches[i].width, patches[i].height, 3);
      try {
        reader.read(patches[i], pixels.view());
      } catch (const InputError&) {
        return;  // A corrupt tile matters only if the search needs it, and that reports it.
      }
      const std::lock_guard lock(mutex);
      lighting.add(pixels.view(), kPatchRowStep);
    });
    return lighting;
  });
}

}  // namespace smalti::nuclei
