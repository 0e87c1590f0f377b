// No multiplication is fused with an addition, so every instruction set gives the same bits.
#include "methods/nuclei/bhattacharyya.h"

#include <numbers>

#include "core/fork.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/nuclei/bhattacharyya.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smalti::nuclei::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Float = hn::Vec<Floats>;
using Int = hn::Vec<Ints>;

HWY_INLINE Float all(float value) { return hn::Set(Floats(), value); }

/// Requires x >= 1/2. The error is below 1e-5.
HWY_INLINE Float logarithm(Float x) {
  constexpr std::int32_t kOne = 127 << 23;
  const Int exponent = hn::ShiftRight<23>(hn::BitCast(Ints(), x) - hn::Set(Ints(), kOne));
  const Float mantissa =
      hn::BitCast(Floats(), hn::BitCast(Ints(), x) - hn::ShiftLeft<23>(exponent));
  const Float z = (mantissa - all(1)) / (mantissa + all(1));
  const Float z2 = z * z;
  const Float series = all(2) + z2 * (all(2.0F / 3) + z2 * (all(2.0F / 5) + z2 * all(0.31F)));
  return hn::ConvertTo(Floats(), exponent) * all(std::numbers::ln2_v<float>) + z * series;
}

struct Moments {
  Float mean;
  Float variance;
};

template <std::size_t kPairs>
HWY_INLINE Moments moments(ImageView<const std::uint8_t> darkness, const Trials& trials, int first,
                           float growth, const std::array<Point, kPairs>& points) {
  const Int centre = hn::Load(Ints(), &trials.centre[first]);
  const Float major = hn::Load(Floats(), &trials.major[first]) + all(growth);
  const Float minor = hn::Load(Floats(), &trials.minor[first]) + all(growth);
  const Float cos = hn::Load(Floats(), &trials.cos[first]);
  const Float sin = hn::Load(Floats(), &trials.sin[first]);
  const Int stride = hn::Set(Ints(), static_cast<std::int32_t>(darkness.stride));
  const auto* pixels = reinterpret_cast<const std::int32_t*>(darkness.data);
  Int sum = hn::Zero(Ints());
  Int squares = hn::Zero(Ints());
  for (const Point& point : points) {
    const Float along = major * all(point.x);
    const Float across = minor * all(point.y);
    const Int offset = hn::NearestInt(along * sin + across * cos) * stride +
                       hn::NearestInt(along * cos - across * sin);
    const Int one = hn::GatherOffset(Ints(), pixels, centre + offset) & hn::Set(Ints(), 255);
    const Int other = hn::GatherOffset(Ints(), pixels, centre - offset) & hn::Set(Ints(), 255);
    sum = sum + one + other;
    squares = squares + one * one + other * other;
  }
  const Float share = all(0.5F / kPairs);
  const Float mean = hn::ConvertTo(Floats(), sum) * share;
  return {mean, hn::ConvertTo(Floats(), squares) * share - mean * mean + all(Sampling::kNoise)};
}

}  // namespace

void measure_distances(ImageView<const std::uint8_t> darkness, int count, Trials& trials) {
  const Sampling& sampling = made_once([] { return Sampling(); });
  for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(Floats()))) {
    const Moments inside = moments(darkness, trials, i, 0, sampling.inside);
    const Moments ring = moments(darkness, trials, i, Sampling::kRingGap, sampling.ring);
    const Float contrast = inside.mean - ring.mean;
    const Float spread = inside.variance + ring.variance;
    const Float unlikeness = spread * spread / (all(4) * inside.variance * ring.variance);
    const Float distance = (contrast * contrast / spread + logarithm(unlikeness)) * all(0.25F);
    hn::Store(hn::IfThenElseZero(contrast > all(0), distance), Floats(), &trials.distance[i]);
  }
}

}  // namespace smalti::nuclei::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::nuclei {

Sampling::Sampling() {
  spread_over_half_disc(inside);
  for (int i = 0; i < kRingPairs; ++i) ring[i] = direction(i * kHalfTurn / kRingPairs);
}

HWY_EXPORT(measure_distances);

void measure_distances(ImageView<const std::uint8_t> darkness, int count, Trials& trials) {
  HWY_DYNAMIC_DISPATCH(measure_distances)(darkness, count, trials);
}

}  // namespace smalti::nuclei
#endif
