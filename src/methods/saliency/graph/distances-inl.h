// Distances from one superpixel to a vector of others.
#if defined(SMALTI_SALIENCY_DISTANCES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_SALIENCY_DISTANCES_INL_H
#undef SMALTI_SALIENCY_DISTANCES_INL_H
#else
#define SMALTI_SALIENCY_DISTANCES_INL_H
#endif

#include <numbers>

#include "methods/saliency/vectors-inl.h"
#include "simd/exp2-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {

/// From column p of `from` to columns q and on of `to`.
HWY_INLINE Floats squared_distances(const Plane<float>& from, int p, const Plane<float>& to, int q) {
  Floats total = all(0.0F);
  for (int i = 0; i < from.height(); ++i) {
    const Floats step = hn::Sub(load(to.row(i) + q), all(from.row(i)[p]));
    total = hn::MulAdd(step, step, total);
  }
  return total;
}

/// exp(-x / scale), for x of 0 or more.
HWY_INLINE Floats decay(Floats x, float scale) {
  return smalti::HWY_NAMESPACE::fast_exp2(hn::Mul(x, all(-std::numbers::log2e_v<float> / scale)));
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
