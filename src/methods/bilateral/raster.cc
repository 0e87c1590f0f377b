#include "methods/bilateral/raster.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/image_checks.h"

namespace smalti::bilateral_filter {

Raster checked_raster(const BilateralGuide& image, const char* what) {
  return std::visit(
      [what](const auto& view) {
        require_image(view, 4, what);
        return Raster(view);
      },
      image);
}

RowReader::RowReader(const Raster& raster, int first, int count)
    : raster_(raster),
      first_(first),
      count_(count),
      pixels_(count * raster.pixel_bytes() + kSlack) {
  const auto add_pixel = [&](int x) {
    for (std::ptrdiff_t byte = 0; byte < raster.pixel_bytes(); byte += raster.sample_bytes) {
      reflected_.push_back({(x - first) * raster.pixel_bytes() + byte,
                            reflect(x, raster.width) * raster.pixel_bytes() + byte});
    }
  };
  for (int x = first; x < 0; ++x) add_pixel(x);
  for (int x = raster.width; x < first + count; ++x) add_pixel(x);
}

const std::byte* RowReader::read(int y) {
  const std::byte* source = raster_.at(0, reflect(y, raster_.height));
  const std::ptrdiff_t size = raster_.pixel_bytes();
  if (first_ >= 0 && (raster_.width - first_ - count_) * size >= kSlack)
    return source + first_ * size;
  const int start = std::max(first_, 0);
  const int stop = std::min(first_ + count_, raster_.width);
  std::byte* pixels = pixels_.data();
  std::memcpy(pixels + (start - first_) * size, source + start * size, (stop - start) * size);
  with_sample_type(raster_, [&]<class T>(T) {
    for (const auto [to, from] : reflected_) std::memcpy(pixels + to, source + from, sizeof(T));
  });
  return pixels;
}

Span finite_span(const Raster& raster, int first_channel, int channels) {
  Span span;
  with_sample_type(raster, [&]<class T>(T) {
    T low = std::numeric_limits<T>::max();
    T high = std::numeric_limits<T>::lowest();
    for (int y = 0; y < raster.height; ++y) {
      const T* row = reinterpret_cast<const T*>(raster.at(0, y));
      for (int c = first_channel; c < first_channel + channels; ++c) {
        for (std::ptrdiff_t x = 0; x < raster.width; ++x) {
          const T value = row[x * raster.channels + c];
          if (!std::isfinite(value)) continue;
          low = std::min(low, value);
          high = std::max(high, value);
        }
      }
    }
    if (low <= high) span = {static_cast<double>(low), static_cast<double>(high)};
  });
  return span;
}

std::vector<Rectangle> cut_into_tiles(const Raster& raster, int most_width, int width_step,
                                      int most_height) {
  const auto parts = [](int whole, int part) { return (whole + part - 1) / part; };
  const int even_width = parts(raster.width, parts(raster.width, most_width));
  const int width = round_up(even_width, width_step);
  const int height = parts(raster.height, parts(raster.height, most_height));
  std::vector<Rectangle> tiles;
  for (int x = 0; x < raster.width; x += width) {
    for (int y = 0; y < raster.height; y += height) {
      tiles.push_back(
          {x, y, std::min(width, raster.width - x), std::min(height, raster.height - y)});
    }
  }
  return tiles;
}

}  // namespace smalti::bilateral_filter
