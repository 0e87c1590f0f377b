// Vectors of one pixel a lane, and the few operations that all the depth kernels use.
#if defined(SMALTI_DEPTH_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_DEPTH_VECTORS_INL_H
#undef SMALTI_DEPTH_VECTORS_INL_H
#else
#define SMALTI_DEPTH_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "methods/depth/rows.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::depth::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<hn::RebindToSigned<FloatTag>>;
using Pixels = hn::Vec<hn::RebindToUnsigned<FloatTag>>;

constexpr FloatTag kFloats;
constexpr hn::RebindToSigned<FloatTag> kInts;
constexpr hn::RebindToUnsigned<FloatTag> kPixels;
constexpr int kLanes = hn::MaxLanes(kFloats);
static_assert(kLanes <= kMostLanes);

HWY_INLINE Floats all(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Floats load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE Pixels load(const std::uint32_t* from) { return hn::LoadU(kPixels, from); }
HWY_INLINE void store(Floats values, float* to) { hn::StoreU(values, kFloats, to); }

template <class Bytes>
HWY_INLINE Floats sum_of_bytes(Bytes bytes) {
#if HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  // Highway 1.2's SumsOf4 takes three times as many instructions.
  const hn::ScalableTag<std::int16_t> d;
  const auto pairs =
      hn::SatWidenMulPairwiseAdd(d, bytes, hn::Set(hn::ScalableTag<std::int8_t>(), 1));
  return hn::ConvertTo(kFloats, hn::WidenMulPairwiseAdd(kInts, pairs, hn::Set(d, 1)));
#else
  return hn::ConvertTo(kFloats, hn::BitCast(kInts, hn::SumsOf4(bytes)));
#endif
}

/// The sum of the absolute differences of Colours::kRgb pixels.
HWY_INLINE Floats rgb_distance(Pixels a, Pixels b) {
  const hn::ScalableTag<std::uint8_t> d;
  return sum_of_bytes(hn::AbsDiff(hn::BitCast(d, a), hn::BitCast(d, b)));
}

/// The same for Colours::kOpponent.
HWY_INLINE Floats opponent_distance(Pixels a, Pixels b) {
  const hn::ScalableTag<std::int8_t> d;
  const auto apart = hn::Abs(hn::Sub(hn::BitCast(d, a), hn::BitCast(d, b)));
  return sum_of_bytes(hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), apart));
}

/// A float's bits, read as an integer, are kOctave * (127 + log2 of it) at each power of two, and
/// linear in between. That gives 2^x and log2 x within 6% and 0.09, each in two instructions.
constexpr float kOctave = 0x1p23F;

/// The float with these bits, which must be those of a normal, positive one.
HWY_INLINE Floats from_bits(Floats bits) {
  return hn::BitCast(kFloats, hn::ConvertInRangeTo(kInts, bits));
}

/// 2^(x + shift), for a sum from -126 to 127.
HWY_INLINE Floats rough_exp2(Floats x, float shift = 0) {
  return from_bits(hn::MulAdd(x, all(kOctave), all((127 + shift) * kOctave)));
}

/// scale * log2(x) + shift, for x > 0.
HWY_INLINE Floats rough_log2(Floats x, float scale = 1, float shift = 0) {
  const Floats bits = hn::ConvertTo(kFloats, hn::BitCast(kInts, x));
  return hn::MulAdd(bits, all(scale / kOctave), all(shift - 127 * scale));
}

}  // namespace smalti::depth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
