// Short names for the vectors that the saliency kernels use.
#if defined(SMALTI_SALIENCY_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_SALIENCY_VECTORS_INL_H
#undef SMALTI_SALIENCY_VECTORS_INL_H
#else
#define SMALTI_SALIENCY_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "methods/saliency/pixels/plane.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;

constexpr FloatTag kFloats;
constexpr IntTag kInts;
constexpr int kLanes = hn::MaxLanes(kFloats);
static_assert(kLanes <= kMaxLanes);

HWY_INLINE Floats all(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Ints all(std::int32_t value) { return hn::Set(kInts, value); }
HWY_INLINE Floats load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE Ints load(const std::int32_t* from) { return hn::LoadU(kInts, from); }
HWY_INLINE void store(Floats values, float* to) { hn::StoreU(values, kFloats, to); }
HWY_INLINE void store(Ints values, std::int32_t* to) { hn::StoreU(values, kInts, to); }
HWY_INLINE float sum(Floats values) { return hn::ReduceSum(kFloats, values); }
HWY_INLINE std::int32_t sum(Ints values) { return hn::ReduceSum(kInts, values); }

HWY_INLINE Floats mix(Floats from, Floats to, Floats fraction) {
  return hn::MulAdd(hn::Sub(to, from), fraction, from);
}

HWY_INLINE Floats to_floats(Ints values) { return hn::ConvertTo(kFloats, values); }
HWY_INLINE Floats to_floats(hn::Vec<hn::Rebind<std::uint8_t, FloatTag>> bytes) {
  return to_floats(hn::PromoteTo(kInts, bytes));
}

/// Rounds to 0-255, and stores at most `count` lanes.
HWY_INLINE void store_bytes(Floats values, std::uint8_t* to, int count) {
  const hn::Rebind<std::uint8_t, FloatTag> tag;
  const auto bytes = hn::DemoteTo(tag, hn::NearestInt(values));
  if (count >= kLanes) return hn::StoreU(bytes, tag, to);
  hn::StoreN(bytes, tag, to, count);
}

/// The two 16-bit numbers that each lane holds.
HWY_INLINE Ints low_half(Ints pairs) { return hn::And(pairs, all(0xFFFF)); }
HWY_INLINE Ints high_half(Ints pairs) { return low_half(hn::ShiftRight<16>(pairs)); }

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
