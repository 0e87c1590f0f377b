#include "io/slide/layer.h"

#include <fmt/format.h>

#include <cmath>

#include "smalti/error.h"

namespace smalti::slide {

Layer::Layer(const Slide& slide, const Level& level, int reduction)
    : slide_(&slide),
      level_(&level),
      reduction_(reduction),
      grid_{(level.grid.width + reduction - 1) / reduction,
            (level.grid.height + reduction - 1) / reduction, level.grid.tile_width / reduction,
            level.grid.tile_height / reduction} {}

Layer Layer::coarsest(const Slide& slide, double most, bool exact) {
  // The lowest level that serves has the least to decode, whatever is left for its codec to do.
  const Level* best = slide.levels.front().get();
  for (const auto& level : slide.levels) {
    const bool whole = level->downsample == std::round(level->downsample);
    if (level->downsample <= most && (whole || !exact)) best = level.get();
  }
  return Layer(slide, *best, 1).shrunk(most);
}

Layer Layer::shrunk(double most) const {
  int reduction = level_->most_reduction;
  while (reduction > 1 && level_->downsample * reduction > most) reduction /= 2;
  return {*slide_, *level_, reduction};
}

bool Layer::read(int column, int row, RgbView tile) const try {
  if (!level_->has(column, row)) return false;
  level_->read(column, row, reduction_, tile);
  return true;
} catch (const InputError& error) {
  const Rectangle part = level_->grid.visible(column, row);
  const auto full = [&](int pixels) { return std::llround(pixels * level_->downsample); };
  throw InputError(fmt::format(
      "cannot read {}: the tile at x = {}, y = {} (column {}, row {} of {}) is corrupt: {}",
      slide_->path.string(), full(part.x), full(part.y), column, row,
      level_->downsample == 1 ? "full resolution"
                              : fmt::format("the level at 1/{:.4g}", level_->downsample),
      error.what()));
}

}  // namespace smalti::slide
