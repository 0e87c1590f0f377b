// Filtering a picture on a GPU, as many rows at a time as fit. pixels.cl is the kernels' side.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "gpu/device.h"

namespace smalti::gpu {

/// A thread for each pixel, in groups that each cover a tile.
class PixelTiles {
 public:
  explicit PixelTiles(const Limits& limits);

  int group_size() const { return group_size_; }
  std::size_t groups(int width, int height) const;
  /// pixels.cl with its macros, to put before a program's text.
  std::string text() const;

 private:
  int group_size_;
  int width_;
};

struct Band {
  int first = 0;
  int rows = 0;
  /// Buffers that are made for this many rows suit every band, and so are used again.
  int room = 0;
  /// The picture's rows that lie within reach, and the most that any band has.
  int top = 0;
  int read_rows = 0;
  int read_room = 0;
};

/// The rows that a band reads, with no gaps between them.
template <class T>
Buffer upload_rows(Device& device, ImageView<const T> image, const Band& band) {
  Buffer buffer = device.allocate(sizeof(T) * image.width * image.channels * band.read_room);
  device.upload(buffer, image.crop({0, band.top, image.width, band.read_rows}));
  return buffer;
}

struct BandedJob {
  const char* stage;
  int height;
  int reach;         ///< How many rows above and below a result it depends on.
  double row_bytes;  ///< The most that all buffers take for each row of a band and of its reach.
  double row_work;   ///< About how many instructions a row may take in one launch.
};

/// Calls filter(band) down the picture, and again with thinner bands if memory runs out. A band's
/// bytes can be counted in an int.
void filter_in_bands(Device& device, const BandedJob& job, const Context& context,
                     const std::function<void(const Band&)>& filter);

}  // namespace smalti::gpu
