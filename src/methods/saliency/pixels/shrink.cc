#include "methods/saliency/pixels/shrink.h"

#include <algorithm>

#include "core/bands.h"
#include "methods/saliency/pixels/taps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/pixels/shrink.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {
namespace {

void add_row(const std::uint8_t* row, float weight, std::ptrdiff_t count, float* sums) {
  const hn::Rebind<std::uint8_t, FloatTag> bytes;
  for (std::ptrdiff_t i = 0; i < count; i += kLanes) {
    store(hn::MulAdd(to_floats(hn::LoadU(bytes, row + i)), all(weight), load(sums + i)), sums + i);
  }
}

/// Writes one float past the last pixel's three.
template <int kTaps>
void narrow_row(const float* row, const Taps& taps, float* narrow) {
  const hn::Full128<float> pixel;
  const int count = kTaps > 0 ? kTaps : taps.count;
  const float* weights = taps.weights.data();
  for (const std::ptrdiff_t first : taps.first) {
    auto mean = hn::Zero(pixel);
    for (int tap = 0; tap < count; ++tap) {
      mean =
          hn::MulAdd(hn::LoadU(pixel, row + 3 * (first + tap)), hn::Set(pixel, *weights++), mean);
    }
    hn::StoreU(mean, pixel, narrow);
    narrow += 3;
  }
}

}  // namespace

void shrink_rows(const OpaquePicture& picture, const Taps& across, const Taps& down, int first,
                 int end, Picture& small) {
  const std::ptrdiff_t wide_count = std::ptrdiff_t{3} * padded(picture.width());
  const int narrow_count = 3 * small.width();
  std::vector<std::uint8_t> scratch;
  std::vector<float> wide(wide_count + 1);
  std::vector<float> narrow(padded(narrow_count + 1));
  for (int y = first; y < end; ++y) {
    std::ranges::fill(wide, 0.0F);
    for (int tap = 0; tap < down.count; ++tap) {
      const float weight = down.weights_of(y)[tap];
      if (weight == 0) continue;
      add_row(picture.row(down.first[y] + tap, scratch), weight, wide_count, wide.data());
    }
    const auto narrower = across.count == 2   ? narrow_row<2>
                          : across.count == 3 ? narrow_row<3>
                                              : narrow_row<0>;
    narrower(wide.data(), across, narrow.data());
    for (int i = 0; i < narrow_count; i += kLanes) {
      store_bytes(load(&narrow[i]), small.row(y) + i, narrow_count - i);
    }
  }
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::salient {

HWY_EXPORT(shrink_rows);

Picture shrink(const OpaquePicture& picture, int width, int height) {
  Picture small(width, height, 3);
  if (width == picture.width() && height == picture.height()) {
    std::vector<std::uint8_t> scratch;
    for (int y = 0; y < height; ++y) std::copy_n(picture.row(y, scratch), 3 * width, small.row(y));
    return small;
  }
  const Taps across(picture.width(), width);
  const Taps down(picture.height(), height);
  for_each_band(height, static_cast<double>(picture.width()) * down.count, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(shrink_rows)(picture, across, down, first, end, small);
  });
  return small;
}

}  // namespace smalti::salient
#endif
