// The caller's samples: checking them, and handing results back.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <new>
#include <utility>

#include "methods/depth/enlarge.h"
#include "methods/depth/rows.h"
#include "methods/depth/workers.h"
#include "smalti/error.h"

namespace smalti::depth {

template <class T>
bool is_reading(T sample) {
  return sample > 0 && sample <= std::numeric_limits<T>::max();
}

template <class T>
std::int64_t count_invalid(ImageView<const T> depth) {
  std::int64_t count = 0;
  for (int y = 0; y < depth.height; ++y) {
    count += depth.width - std::count_if(depth.row(y), depth.row(y) + depth.width,
                                         [](T sample) { return is_reading(sample); });
  }
  return count;
}

/// Throws InputError for a sample that coded depth of this many bits cannot have.
template <class T>
void require_levels(ImageView<const T> depth, int bits) {
  if (bits == 8 * sizeof(T)) return;
  const auto outside = [top = static_cast<T>((1 << bits) - 1)](T sample) {
    return !(sample <= top && sample >= T{});
  };
  for (int y = 0; y < depth.height; ++y) {
    const T* row = depth.row(y);
    if (std::count_if(row, row + depth.width, outside) == 0)
      continue;  // Unlike a search, it vectorises.
    throw InputError(fmt::format("coded depth of {} bits cannot have the value {}", bits,
                                 *std::find_if(row, row + depth.width, outside)));
  }
}

/// Whether two views may share samples.
template <class A, class B>
bool overlap(ImageView<A> a, ImageView<B> b) {
  const auto bounds = []<class T>(ImageView<T> view) {
    const auto top = reinterpret_cast<std::uintptr_t>(view.row(0));
    const auto bottom = reinterpret_cast<std::uintptr_t>(view.row(view.height - 1));
    return std::pair(std::min(top, bottom),
                     std::max(top, bottom) + sizeof(T) * view.width * view.channels);
  };
  return bounds(a).first < bounds(b).second && bounds(b).first < bounds(a).second;
}

/// A copy, bit for bit, in the memory of a dense image of the same size.
template <class T>
ImageView<const T> copied(ImageView<const T> view, ImageView<float> room) {
  const ImageView<T> copy{new (room.data) T[view.pixels()], view.width, view.height};
  for (int y = 0; y < view.height; ++y) std::copy_n(view.row(y), view.width, copy.row(y));
  return copy;
}

/// Copies between views of one size, as read_row() and write_row() do.
inline void copy(const Source& from, const Target& to, Workers& workers) {
  constexpr int kWidth = 2048;
  const auto [width, height] =
      std::visit([](auto view) { return std::pair(view.width, view.height); }, from);
  workers.for_each_tile({width, height, kWidth, 64, 0}, [&](const Rectangle& tile, Scratch) {
    float row[kWidth + kMostLanes];
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
      read_row(from, tile.x, y, tile.width, 1, row);
      write_row(to, tile.x, y, tile.width, 1, row);
    }
  });
}

/// Writes sensor depth to `out`. Where the input's nearest sample is no reading, so is the output,
/// with the same mark, unless it was to be filled and has been. `input` is `out`, or apart from it.
template <class T>
void store_readings(ImageView<const float> result, ImageView<const T> input, const Grid& grid,
                    bool filled, ImageView<T> out, Workers& workers) {
  constexpr int kWidth = 1024;
  constexpr float kLeast = std::is_integral_v<T> ? 1 : std::numeric_limits<float>::min();
  workers.for_each_tile(
      {out.width, out.height, kWidth, 64, 0}, [&](const Rectangle& tile, Scratch) {
        int columns[kWidth];
        for (int x = 0; x < tile.width; ++x)
          columns[x] = grid.x.nearest_sample(tile.x + x, input.width);
        float values[kWidth + kMostLanes];
        T row[kWidth];
        const Target rounded{ImageView<T>{row, kWidth, 1}, kLeast, std::numeric_limits<T>::max()};
        for (int y = tile.y; y < tile.y + tile.height; ++y) {
          read_row(result, tile.x, y, tile.width, 1, values);
          write_row(rounded, 0, 0, tile.width, 1, values);
          const T* samples = input.row(grid.y.nearest_sample(y, input.height));
          for (int x = 0; x < tile.width; ++x) {
            const T sample = samples[columns[x]];
            out(tile.x + x, y) = is_reading(sample) || (filled && values[x] > 0) ? row[x] : sample;
          }
        }
      });
}

}  // namespace smalti::depth
