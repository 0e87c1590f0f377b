// A short exponential for weights.
#if defined(SMALTI_SIMD_EXP2_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_SIMD_EXP2_INL_H
#undef SMALTI_SIMD_EXP2_INL_H
#else
#define SMALTI_SIMD_EXP2_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smalti::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// 2^x for x <= 0, within a relative 7.6e-5. Below -125 the result is at most 2^-125. The cubics
/// are minimax fits of 2^f, on [0, 1] and on [-1/2, 1/2].
HWY_INLINE hn::Vec<hn::ScalableTag<float>> fast_exp2(hn::Vec<hn::ScalableTag<float>> x) {
  const hn::ScalableTag<float> d;
  const auto cubic = [d](auto f, float c0, float c1, float c2, float c3) HWY_ATTR {
    const auto high = hn::MulAdd(f, hn::Set(d, c3), hn::Set(d, c2));
    return hn::MulAdd(f, hn::MulAdd(f, high, hn::Set(d, c1)), hn::Set(d, c0));
  };
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // AVX-512 multiplies by 2^floor(x) in one instruction, which Highway 1.2 does not expose. It
  // gives 0 for an x of minus infinity, although the fraction is then NaN.
  const auto fraction = hn::Sub(x, hn::Floor(x));
  const auto power = cubic(fraction, 0.999925224F, 0.695833658F, 0.226066738F, 0.0780248281F);
  return decltype(x){_mm512_maskz_scalef_ps(0xFFFF, power.raw, x.raw)};
#else
  const hn::RebindToSigned<decltype(d)> di;
  const auto rounder = hn::Set(d, 0x1.8p23F);  // Adding it leaves round(x) in the lowest bits.
  x = hn::Max(x, hn::Set(d, -125.0F));
  const auto whole = hn::Add(x, rounder);
  const auto fraction = hn::Sub(x, hn::Sub(whole, rounder));
  const auto power = cubic(fraction, 0.999928027F, 0.69326097F, 0.242611372F, 0.0551717746F);
  return hn::BitCast(d, hn::Add(hn::BitCast(di, power), hn::ShiftLeft<23>(hn::BitCast(di, whole))));
#endif
}

}  // namespace smalti::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
