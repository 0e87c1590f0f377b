// Between rows of pixels, whose channels lie together, and a plane for each channel.
#if defined(SMALTI_BILATERAL_PIXELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_BILATERAL_PIXELS_INL_H
#undef SMALTI_BILATERAL_PIXELS_INL_H
#else
#define SMALTI_BILATERAL_PIXELS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "methods/bilateral/direct.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// One row of a tile, with or without its margins.
template <class T>
class ChannelRows {
 public:
  T* operator[](int channel) { return rows_[channel]; }

  /// Reads `count` pixels, rounded up to whole vectors. Returns the first channel's samples, after
  /// which the others' follow at kTileSpan; a single channel stays where it is.
  const T* split(const T* pixels, int channels, int count) {
    if (channels == 1) return pixels;
    for (int x = 0; x < count; x += kCount) {
      hn::Vec<Tag> v[4];
      if (channels == 3) {
        hn::LoadInterleaved3(Tag(), pixels + 3 * x, v[0], v[1], v[2]);
        v[3] = v[0];
      } else if (channels == 4) {
        hn::LoadInterleaved4(Tag(), pixels + 4 * x, v[0], v[1], v[2], v[3]);
      } else {
        hn::LoadInterleaved2(Tag(), pixels + 2 * x, v[0], v[1]);
        v[2] = v[3] = v[0];
      }
      for (int c = 0; c < 4; ++c) hn::Store(v[c], Tag(), rows_[c] + x);
    }
    return rows_[0];
  }

  /// Writes exactly `count` pixels.
  void join(int channels, int count, T* pixels) const {
    if (channels == 1) return void(std::copy_n(rows_[0], count, pixels));
    for (int x = 0; x < count; x += kCount) {
      T tail[4 * kCount];
      T* to = x + kCount <= count ? pixels + x * channels : tail;
      const auto channel = [&](int c) HWY_ATTR { return hn::Load(Tag(), rows_[c] + x); };
      if (channels == 3) {
        hn::StoreInterleaved3(channel(0), channel(1), channel(2), Tag(), to);
      } else if (channels == 4) {
        hn::StoreInterleaved4(channel(0), channel(1), channel(2), channel(3), Tag(), to);
      } else {
        hn::StoreInterleaved2(channel(0), channel(1), Tag(), to);
      }
      if (to == tail) std::copy_n(tail, (count - x) * channels, pixels + x * channels);
    }
  }

 private:
  using Tag = hn::ScalableTag<T>;
  static constexpr int kCount = hn::MaxLanes(Tag());

  HWY_ALIGN T rows_[4][kTileSpan] = {};
};

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
