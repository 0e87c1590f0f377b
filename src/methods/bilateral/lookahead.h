// Memory is idle while a kernel works, so it fetches the rows that are to be read and written next.
#pragma once

#include <algorithm>
#include <cstddef>

#include "methods/bilateral/raster.h"

namespace smalti::bilateral_filter {

class Lookahead {
 public:
  /// `rows` rows from each of two places, which count from the tile's top and may lie outside it.
  Lookahead(const Images& images, const Rectangle& tile, int to_read, int to_write, int rows) {
    const auto add = [&](const auto& raster, int first) {
      const int top = std::clamp(tile.y + first, 0, raster.height - 1);
      streams_[count_++] = {raster.at(tile.x, top), raster.stride, raster.pixel_bytes(),
                            std::min(rows, raster.height - top)};
    };
    add(images.image, to_read);
    if (images.guide.data != images.image.data) add(images.guide, to_read);
    if (to_write + rows > 0 && to_write < tile.height) add(images.out, to_write);
  }

  /// The next columns, of which the first must be in the tile.
  void fetch(int pixels) {
    for (int i = 0; i < count_; ++i) {
      Stream& stream = streams_[i];
      for (stream.due += pixels * stream.pixel_bytes; stream.done < stream.due; stream.done += 64) {
        for (int row = 0; row < stream.rows; ++row) {
          __builtin_prefetch(stream.start + row * stream.stride + stream.done, 0, 2);
        }
      }
    }
  }

 private:
  struct Stream {
    const std::byte* start = nullptr;
    std::ptrdiff_t stride = 0;
    std::ptrdiff_t pixel_bytes = 0;
    int rows = 0;
    std::ptrdiff_t done = 0;  ///< Bytes of each row.
    std::ptrdiff_t due = 1;   ///< A row seldom starts with a cache line, and so touches one more.
  };

  Stream streams_[3];
  int count_ = 0;
};

}  // namespace smalti::bilateral_filter
