#include "io/slide/window_reader.h"

#include <cstring>
#include <utility>

namespace smalti::slide {
namespace {

void whiten(RgbView pixels) {
  for (int y = 0; y < pixels.height; ++y) {
    std::memset(pixels.row(y), kWhite, static_cast<std::size_t>(pixels.width) * 3);
  }
}

void copy(PictureView from, RgbView to) {
  for (int y = 0; y < from.height; ++y) {
    std::memcpy(to.row(y), from.row(y), static_cast<std::size_t>(from.width) * 3);
  }
}

/// Whitens all but `inside`.
void whiten_around(const Rectangle& inside, RgbView pixels) {
  const int right = inside.x + inside.width;
  const int bottom = inside.y + inside.height;
  for (const Rectangle& side : {Rectangle{0, 0, pixels.width, inside.y},
                                {0, bottom, pixels.width, pixels.height - bottom},
                                {0, inside.y, inside.x, inside.height},
                                {right, inside.y, pixels.width - right, inside.height}}) {
    if (side.width > 0 && side.height > 0) whiten(pixels.crop(side));
  }
}

}  // namespace

WindowReader::WindowReader(const Layer& layer, std::size_t most_bytes)
    : layer_(layer),
      most_kept_(most_bytes / 3 / layer.grid().tile_width / layer.grid().tile_height),
      reads_left_(layer.grid().tiles()) {}

void WindowReader::expect(const Rectangle& window) {
  const Rectangle tiles = layer_.grid().tiles_under(window);
  for (int row = tiles.y; row < tiles.y + tiles.height; ++row) {
    for (int column = tiles.x; column < tiles.x + tiles.width; ++column) {
      ++reads_left_[layer_.grid().index(column, row)];
    }
  }
}

void WindowReader::read(const Rectangle& window, RgbView pixels) {
  const TileGrid& grid = layer_.grid();
  const Rectangle inside = intersection(window, {0, 0, grid.width, grid.height});
  whiten_around(inside.width > 0 ? relative_to(window, inside) : Rectangle{}, pixels);
  const Rectangle tiles = grid.tiles_under(window);
  for (int row = tiles.y; row < tiles.y + tiles.height; ++row) {
    for (int column = tiles.x; column < tiles.x + tiles.width; ++column) {
      read_tile(column, row, window, pixels);
    }
  }
}

void WindowReader::read_tile(int column, int row, const Rectangle& window, RgbView pixels) {
  const TileGrid& grid = layer_.grid();
  const Rectangle visible = grid.visible(column, row);
  const Rectangle part = intersection(visible, window);
  const RgbView to = pixels.crop(relative_to(window, part));
  const std::size_t index = grid.index(column, row);
  Shelf& shelf = shelves_[index % shelves_.size()];

  std::unique_lock lock(shelf.mutex);
  const bool last = reads_left_[index] <= 1;
  if (reads_left_[index] > 0) --reads_left_[index];
  if (const auto found = shelf.tiles.find(index); found != shelf.tiles.end()) {
    copy(found->second.view().crop(relative_to(visible, part)), to);
    if (last) {
      shelf.tiles.erase(found);
      --kept_;
    }
    return;
  }

  // Another thread that needs a tile that will be kept waits for it here.
  const bool keep = !last && kept_ < most_kept_;
  if (!keep) lock.unlock();
  if (!keep && part.width == grid.tile_width && part.height == grid.tile_height) {
    decode(column, row, to);
    return;
  }
  Picture tile(grid.tile_width, grid.tile_height, 3);
  decode(column, row, tile.view());
  copy(tile.view().crop(relative_to(visible, part)), to);
  if (keep) {
    shelf.tiles.emplace(index, std::move(tile));
    ++kept_;
  }
}

void WindowReader::decode(int column, int row, RgbView tile) {
  if (layer_.read(column, row, tile)) {
    ++decoded_;
  } else {
    whiten(tile);
  }
}

}  // namespace smalti::slide
