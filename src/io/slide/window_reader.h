// Overlapping windows of a layer, with each tile decoded once.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "io/slide/layer.h"

namespace smalti::slide {

/// It is told beforehand which windows will be read, and keeps a decoded tile until the last window
/// that needs it. Windows that go row by row thus keep about one row of tiles.
class WindowReader {
 public:
  /// Past `most_bytes` of kept tiles, others are decoded again for each window.
  explicit WindowReader(const Layer& layer, std::size_t most_bytes = std::size_t{256} << 20);

  /// Announces one read() of this window. Call it before any thread reads.
  void expect(const Rectangle& window);

  /// Fills `pixels`, which has the window's size, with white where the slide has nothing. The
  /// window may reach beyond the slide. Threads may call it at once.
  void read(const Rectangle& window, RgbView pixels);

  std::int64_t tiles_decoded() const { return decoded_; }

 private:
  /// Tiles are shared out among these, so that threads seldom wait for one another.
  struct Shelf {
    std::mutex mutex;
    std::unordered_map<std::size_t, Picture> tiles;
  };

  void read_tile(int column, int row, const Rectangle& window, RgbView pixels);
  void decode(int column, int row, RgbView tile);

  Layer layer_;
  std::size_t most_kept_;
  std::vector<std::uint32_t> reads_left_;  // For each tile, under its shelf's mutex.
  std::array<Shelf, 251> shelves_;
  std::atomic<std::size_t> kept_ = 0;
  std::atomic<std::int64_t> decoded_ = 0;
};

}  // namespace smalti::slide
