// Tiles shared among threads, with memory that is kept from one frame to the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "core/rounding.h"
#include "methods/depth/rows.h"
#include "smalti/context.h"

namespace smalti::depth {

/// Rows of a tile with a margin round them. (0, 0) is the tile's first pixel.
template <class T>
struct Block {
  T* origin;
  std::ptrdiff_t stride;

  T* at(int x, int y) const { return origin + y * stride + x; }
};

/// One thread's memory for one tile. What it hands out is aligned for vectors.
class Scratch {
 public:
  explicit Scratch(std::byte* start) : next_(start) {}

  /// The bytes that take() and block() use up.
  static constexpr std::size_t bytes(int count) {
    return sizeof(float) * round_up(count, kMostLanes);
  }
  static constexpr std::size_t bytes(int width, int height, int margin) {
    return bytes(stride(width, margin) * (height + 2 * margin));
  }

  template <class T>
  T* take(int count) {
    static_assert(sizeof(T) == sizeof(float));
    T* taken = reinterpret_cast<T*>(next_);
    next_ += bytes(count);
    return taken;
  }

  /// Room for a tile, widened to whole vectors, and its margin.
  template <class T>
  Block<T> block(const Rectangle& tile, int margin) {
    const int step = stride(tile.width, margin);
    T* first = take<T>(step * (tile.height + 2 * margin));
    return {first + margin * step + round_up(margin, kMostLanes), step};
  }

  /// Fills such a block, with the margin at its sides widened too. `how` is as for read_row().
  template <class T, class Input, class How>
  Block<T> read(const Input& input, const Rectangle& tile, int margin, How how) {
    const Block<T> rows = block<T>(tile, margin);
    const int side = round_up(margin, kMostLanes);  // So that vectors are stored aligned.
    const int count = round_up(tile.width, kMostLanes) + 2 * side;
    for (int y = -margin; y < tile.height + margin; ++y) {
      read_row(input, tile.x - side, tile.y + y, count, how, rows.at(-side, y));
    }
    return rows;
  }

 private:
  static constexpr int stride(int width, int margin) {
    return round_up(width, kMostLanes) + 2 * round_up(margin, kMostLanes) + kMostLanes;
  }

  std::byte* next_;
};

struct Tiling {
  int width;  ///< Of the whole image.
  int height;
  int tile_width;  ///< The most, and a multiple of kMostLanes.
  int tile_height;
  std::size_t scratch_bytes;
};

class Workers {
 public:
  /// The context must outlive it.
  explicit Workers(const Context& context);

  int threads() const { return threads_; }

  /// Makes sure that no tiling of up to this many scratch_bytes will allocate.
  void reserve(std::size_t scratch_bytes);

  /// Calls body(const Rectangle&, Scratch) for each tile, with denormals flushed to zero.
  template <class Body>
  void for_each_tile(const Tiling& tiling, const Body& body) {
    run(tiling, std::cref(body));  // Unlike a copy, a reference is never put on the heap.
  }

 private:
  void run(const Tiling& tiling, const std::function<void(const Rectangle&, Scratch)>& body);

  struct alignas(sizeof(float) * kMostLanes) Line {
    std::byte bytes[sizeof(float) * kMostLanes];
  };

  const Context& context_;
  int threads_;
  std::size_t lines_each_ = 0;
  std::unique_ptr<Line[]> memory_;
};

}  // namespace smalti::depth
