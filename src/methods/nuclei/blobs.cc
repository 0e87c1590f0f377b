#include "methods/nuclei/blobs.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/nuclei/blobs.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smalti::nuclei::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int area_of(int radius) { return (2 * radius + 1) * (2 * radius + 1); }

/// The sums of the squares that are centred on one row.
struct Squares {
  /// `corners` holds the sum above and to the left of each pixel. They may have wrapped round.
  Squares(const Image<std::uint32_t>& corners, int y, int radius)
      : top(corners.row(y - radius)), bottom(corners.row(y + radius + 1)), reach(radius) {}

  std::uint32_t operator[](int x) const {
    return bottom[x + reach + 1] - bottom[x - reach] - top[x + reach + 1] + top[x - reach];
  }
  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int x) const {
    return hn::LoadU(d, bottom + x + reach + 1) - hn::LoadU(d, bottom + x - reach) -
           hn::LoadU(d, top + x + reach + 1) + hn::LoadU(d, top + x - reach);
  }

  const std::uint32_t* top;
  const std::uint32_t* bottom;
  int reach;
};

void darken(const std::uint8_t* HWY_RESTRICT rgb, int width, std::uint8_t* HWY_RESTRICT out) {
  for (int x = 0; x < width; ++x) {
    out[x] = std::max(255 - rgb[3 * x] - (77 * (255 - rgb[3 * x + 2]) >> 8), 0);
  }
}

void smooth(const Squares squares, int width, std::uint8_t* HWY_RESTRICT out) {
  for (int x = 1; x < width - 1; ++x) out[x] = squares[x] / area_of(1);
}

}  // namespace

Blobs find_blobs(PictureView window, int margin) {
  const int width = window.width;
  Blobs blobs{Image<std::uint8_t>(width, window.height)};
  Image<std::uint32_t> corners(width + 1, window.height + 1);
  std::fill_n(corners.row(0), width + 1, 0);
  for (int y = 0; y < window.height; ++y) {
    std::uint8_t* darkness = blobs.darkness.row(y);
    darken(window.row(y), width, darkness);
    const std::uint32_t* above = corners.row(y);
    std::uint32_t* below = corners.row(y + 1);
    std::uint32_t sum = below[0] = 0;
    for (int x = 0; x < width; ++x) below[x + 1] = above[x + 1] + (sum += darkness[x]);
  }
  for (int y = 1; y < window.height - 1; ++y) smooth({corners, y, 1}, width, blobs.darkness.row(y));

  const hn::ScalableTag<std::uint32_t> d;
  const auto all = [&](std::uint32_t value) HWY_ATTR { return hn::Set(d, value); };
  std::vector<std::uint32_t> found(width + hn::Lanes(d));
  for (int y = margin; y < window.height - margin; ++y) {
    const Squares around(corners, y, kBlobReach);
    const Squares above(corners, y - kBlobRadius, kBlobRadius);
    const Squares level(corners, y, kBlobRadius);
    const Squares below(corners, y + kBlobRadius, kBlobRadius);
    std::size_t count = 0;
    // The last vector may read on into the next row.
    for (int x = margin; x < width - margin; x += static_cast<int>(hn::Lanes(d))) {
      const auto middle = level.at(d, x);
      const auto beside = hn::Max(hn::Max(level.at(d, x - kBlobRadius), above.at(d, x)),
                                  hn::Max(level.at(d, x + kBlobRadius), below.at(d, x)));
      const auto least = around.at(d, x) + all(kBlobContrast * area_of(kBlobReach));
      const auto is_dark = middle * all(area_of(kBlobReach)) >= least * all(area_of(kBlobRadius));
      const auto is_place =
          hn::And(hn::And(is_dark, middle >= beside), hn::FirstN(d, width - margin - x));
      count += hn::CompressStore(hn::Iota(d, y * width + x), is_place, d, &found[count]);
    }
    blobs.places.insert(blobs.places.end(), found.data(), found.data() + count);
  }
  return blobs;
}

}  // namespace smalti::nuclei::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::nuclei {

HWY_EXPORT(find_blobs);

Blobs find_blobs(PictureView window, int margin) {
  return HWY_DYNAMIC_DISPATCH(find_blobs)(window, margin);
}

}  // namespace smalti::nuclei
#endif
