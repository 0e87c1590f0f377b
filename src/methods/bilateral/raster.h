// Images of any type of sample, so that the steps round the kernels are compiled once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "core/rounding.h"
#include "smalti/bilateral.h"

namespace smalti::bilateral_filter {

template <class Byte>
struct RasterOf {
  template <class T>
  explicit RasterOf(const ImageView<T>& view)
      : data(reinterpret_cast<Byte*>(view.data)),
        stride(view.stride * static_cast<std::ptrdiff_t>(sizeof(T))),
        width(view.width),
        height(view.height),
        channels(view.channels),
        sample_bytes(sizeof(T)) {}

  bool is_float() const { return sample_bytes == sizeof(float); }
  bool has_alpha() const { return channels % 2 == 0; }
  int colours() const { return channels < 3 ? 1 : 3; }
  std::ptrdiff_t pixel_bytes() const { return channels * sample_bytes; }
  Byte* at(int x, int y) const { return data + y * stride + x * pixel_bytes(); }

  bool operator==(const RasterOf&) const = default;

  Byte* data;
  std::ptrdiff_t stride;  ///< In bytes.
  int width;
  int height;
  int channels;
  int sample_bytes;  ///< 1 and 2 are unsigned integers, and 4 is float.
};

using Raster = RasterOf<const std::byte>;
using OutputRaster = RasterOf<std::byte>;

/// Calls body(T{}), where T is the type of the raster's samples.
template <class Body>
void with_sample_type(const Raster& raster, Body&& body) {
  if (raster.sample_bytes == 1) return body(std::uint8_t{});
  if (raster.sample_bytes == 2) return body(std::uint16_t{});
  body(float{});
}

/// Throws InputError, naming `what`, for an image that cannot be filtered or guide a filter.
Raster checked_raster(const BilateralGuide& image, const char* what);

/// What one call filters. The output overlaps neither input.
struct Images {
  Raster image;
  Raster guide;
  OutputRaster out;

  bool plain() const { return image == guide; }
};

/// The index in [0, size) that stands for any other, by reflection without repeating the edge.
inline int reflect(int index, int size) {
  if (index >= 0 && index < size) return index;
  const int period = size == 1 ? 1 : 2 * (size - 1);
  const int folded = (index < 0 ? -index : index) % period;
  return folded < size ? folded : period - folded;
}

/// Reads the same columns of any row, inside the image or reflected into it.
class RowReader {
 public:
  /// The most bytes that a vector loop may read past the end of a row.
  static constexpr int kSlack = 256;

  /// Requires columns of which some lie inside.
  RowReader(const Raster& raster, int first, int count);

  /// `count` pixels and then kSlack bytes of other pixels or of zeros, until the next call.
  template <class T>
  const T* row(int y) {
    return reinterpret_cast<const T*>(read(y));
  }

 private:
  /// Of a sample, in bytes.
  struct Move {
    std::ptrdiff_t to;
    std::ptrdiff_t from;
  };

  const std::byte* read(int y);

  Raster raster_;
  int first_;
  int count_;
  std::vector<std::byte> pixels_;
  std::vector<Move> reflected_;
};

struct Span {
  double low = 0;
  double high = 0;
};

/// The least and greatest finite sample in these channels; zeros if there is none.
Span finite_span(const Raster& raster, int first_channel, int channels);

/// Cuts an image into tiles of about one size, at most this large and a whole number of
/// `width_step` wide but for the last column. They are listed down each column in turn.
std::vector<Rectangle> cut_into_tiles(const Raster& raster, int most_width, int width_step,
                                      int most_height);

}  // namespace smalti::bilateral_filter
