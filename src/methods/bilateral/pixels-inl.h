// Between pixels, whose channels lie together, and a vector for each channel.
#if defined(SMALTI_BILATERAL_PIXELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_BILATERAL_PIXELS_INL_H
#undef SMALTI_BILATERAL_PIXELS_INL_H
#else
#define SMALTI_BILATERAL_PIXELS_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class D, int kColours>
struct Pixels {
  hn::Vec<D> colour[kColours];
  hn::Vec<D> alpha;  ///< 1 if the image has none.
};

template <int kColours, class D>
HWY_INLINE Pixels<D, kColours> load_pixels(D d, bool has_alpha, const hn::TFromD<D>* from) {
  Pixels<D, kColours> p;
  p.alpha = hn::Set(d, 1);
  if constexpr (kColours == 1) {
    if (has_alpha) {
      hn::LoadInterleaved2(d, from, p.colour[0], p.alpha);
    } else {
      p.colour[0] = hn::LoadU(d, from);
    }
  } else if (has_alpha) {
    hn::LoadInterleaved4(d, from, p.colour[0], p.colour[1], p.colour[2], p.alpha);
  } else {
    hn::LoadInterleaved3(d, from, p.colour[0], p.colour[1], p.colour[2]);
  }
  return p;
}

template <int kColours, class D>
HWY_INLINE void store_pixels(const Pixels<D, kColours>& p, D d, bool has_alpha, hn::TFromD<D>* to) {
  if constexpr (kColours == 1) {
    if (has_alpha) {
      hn::StoreInterleaved2(p.colour[0], p.alpha, d, to);
    } else {
      hn::StoreU(p.colour[0], d, to);
    }
  } else if (has_alpha) {
    hn::StoreInterleaved4(p.colour[0], p.colour[1], p.colour[2], p.alpha, d, to);
  } else {
    hn::StoreInterleaved3(p.colour[0], p.colour[1], p.colour[2], d, to);
  }
}

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
