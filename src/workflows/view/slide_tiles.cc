#include "workflows/view/slide_tiles.h"

#include <algorithm>
#include <bit>

#include "core/execution.h"
#include "core/rounding.h"
#include "io/png_encoder.h"
#include "io/slide/layer.h"
#include "workflows/view/area_mean.h"

namespace smalti::view {
namespace {

constexpr int kMostLevel = std::bit_width(unsigned{slide::kMostSlideSide / SlideTiles::kSide});
constexpr double kSlowStep = 4;
constexpr std::size_t kMostKeptBytes = 96 << 20;

Picture draw(const slide::Layer& layer, const Rectangle& window, double step,
             const Context& context) {
  const slide::TileGrid& grid = layer.grid();
  AreaMean mean(window, step, 3);
  const Rectangle needed = mean.needed();
  const Rectangle tiles = grid.tiles_under(needed);
  Picture tile(grid.tile_width, grid.tile_height, 3);
  for (int row = tiles.y; row < tiles.y + tiles.height; ++row) {
    for (int column = tiles.x; column < tiles.x + tiles.width; ++column) {
      throw_if_cancelled(context);
      if (!layer.read(column, row, tile.view())) std::ranges::fill(tile.samples(), slide::kWhite);
      const Rectangle visible = grid.visible(column, row);
      const Rectangle part = slide::intersection(visible, needed);
      mean.add(tile.view().crop(slide::relative_to(visible, part)), part.x, part.y);
    }
  }
  return mean.result(true);
}

}  // namespace

Reply png_reply(PictureView picture) {
  Reply reply{"image/png"};
  encode_png(picture, {}, [&](const std::uint8_t* bytes, std::size_t count) {
    reply.body.append(reinterpret_cast<const char*>(bytes), count);
  });
  return reply;
}

Reply SlideTiles::tile(const Request& request) {
  const int level = request.integer("level", 0, kMostLevel);
  const int column = request.integer("column", 0, divide_up(slide_.width(), kSide << level) - 1);
  const int row = request.integer("row", 0, divide_up(slide_.height(), kSide << level) - 1);
  const std::array key{level, column, row};
  std::unique_lock lock(mutex_);
  if (const auto found = kept_.find(key); found != kept_.end()) return found->second;
  lock.unlock();

  const slide::Layer layer = slide::Layer::coarsest(slide_, 1 << level, false);
  const double step = (1 << level) / layer.downsample();
  Reply reply =
      png_reply(draw(layer, {column * kSide, row * kSide, kSide, kSide}, step, request.context));
  lock.lock();
  if (step >= kSlowStep && kept_bytes_ < kMostKeptBytes && kept_.emplace(key, reply).second) {
    kept_bytes_ += reply.body.size();
  }
  return reply;
}

}  // namespace smalti::view
