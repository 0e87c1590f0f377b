// The way from linear sRGB to CIE Lab.
#if defined(SMALTI_SIMD_LAB_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_SIMD_LAB_INL_H
#undef SMALTI_SIMD_LAB_INL_H
#else
#define SMALTI_SIMD_LAB_INL_H
#endif

#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace smalti::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A cube root with a straight foot.
template <class V>
HWY_INLINE V lab_curve(V t) {
  const hn::DFromV<V> d;
  const hn::RebindToSigned<decltype(d)> di;
  const V knee = hn::Set(d, 216.0F / 24389);
  const V one = hn::Set(d, 1);
  const V third = hn::Set(d, 1.0F / 3);
  const V x = hn::Max(t, knee);
  // A float's bits are nearly its logarithm, which gives x^(-1/3) to 4%. One third-order step
  // takes that to 2e-4, and one of Newton's to the precision of a float.
  const V bits = hn::ConvertTo(d, hn::BitCast(di, x));
  V r = hn::BitCast(d, hn::NearestInt(hn::NegMulAdd(bits, third, hn::Set(d, 1.41993e9F))));
  V error = hn::NegMulAdd(hn::Mul(x, r), hn::Mul(r, r), one);
  r = hn::MulAdd(hn::Mul(r, error), hn::MulAdd(error, hn::Set(d, 2.0F / 9), third), r);
  error = hn::NegMulAdd(hn::Mul(x, r), hn::Mul(r, r), one);
  r = hn::MulAdd(hn::Mul(r, third), error, r);
  return hn::IfThenElse(hn::Gt(t, knee), hn::Mul(hn::Mul(x, r), r),
                        hn::MulAdd(t, hn::Set(d, 841.0F / 108), hn::Set(d, 4.0F / 29)));
}

/// lab_curve() of X, Y and Z over those of D65. For a grey the three are exactly equal. Then L is
/// 116 y - 16, a is 500 (x - y), and b is 200 (y - z).
template <class V>
HWY_INLINE std::array<V, 3> perceived_xyz(V red, V green, V blue) {
  const hn::DFromV<V> d;
  const auto blend = [&](float of_red, float of_blue) HWY_ATTR {
    return hn::MulAdd(hn::Sub(red, green), hn::Set(d, of_red),
                      hn::MulAdd(hn::Sub(blue, green), hn::Set(d, of_blue), green));
  };
  return {lab_curve(blend(0.4339499F, 0.1898403F)), lab_curve(blend(0.2126729F, 0.0721750F)),
          lab_curve(blend(0.0177566F, 0.8727754F))};
}

}  // namespace smalti::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
