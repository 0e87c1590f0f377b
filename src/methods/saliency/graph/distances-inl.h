// Distances from one superpixel to a vector of others.
#if defined(SMALTI_SALIENCY_DISTANCES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_SALIENCY_DISTANCES_INL_H
#undef SMALTI_SALIENCY_DISTANCES_INL_H
#else
#define SMALTI_SALIENCY_DISTANCES_INL_H
#endif

#include <array>
#include <numbers>

#include "methods/saliency/vectors-inl.h"
#include "simd/exp2-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {

/// From column p of `from` to the columns of `to`. The features are in the rows from kFirst on.
template <int kFeatures, int kFirst = 0>
class SquaredDistances {
 public:
  HWY_INLINE SquaredDistances(const Plane<float>& from, int p, const Plane<float>& to) {
    for (int i = 0; i < kFeatures; ++i) {
      point_[i] = all(from.row(kFirst + i)[p]);
      rows_[i] = to.row(kFirst + i);
    }
  }

  /// To columns q and on.
  HWY_INLINE Floats operator()(int q) const {
    Floats total = all(0.0F);
    for (int i = 0; i < kFeatures; ++i) {
      const Floats step = hn::Sub(load(rows_[i] + q), point_[i]);
      total = hn::MulAdd(step, step, total);
    }
    return total;
  }

 private:
  std::array<Floats, kFeatures> point_;
  std::array<const float*, kFeatures> rows_;
};

/// exp(-x / scale), for x of 0 or more.
HWY_INLINE Floats decay(Floats x, float scale) {
  return smalti::HWY_NAMESPACE::fast_exp2(hn::Mul(x, all(-std::numbers::log2e_v<float> / scale)));
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
