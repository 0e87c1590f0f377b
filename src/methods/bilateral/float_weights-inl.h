// The weights between two vectors of pixels. A weigher turns the distance between them, and the
// taps from each to the other, into the weight that each gives the other.
#if defined(SMALTI_BILATERAL_FLOAT_WEIGHTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_BILATERAL_FLOAT_WEIGHTS_INL_H
#undef SMALTI_BILATERAL_FLOAT_WEIGHTS_INL_H
#else
#define SMALTI_BILATERAL_FLOAT_WEIGHTS_INL_H
#endif

#include <hwy/highway.h>

#include <cmath>
#include <numbers>

#include "methods/bilateral/float_planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {

/// Exponents are in units of a float's last bit, so that converting one to an integer splits it
/// into its whole part and its fraction.
constexpr double kExponentUnit = 0x1p23;

/// 2^x, within a relative 7.5e-5 for degree 3 and 2.6e-6 for degree 4, and at least 2^-126. Unlike
/// fast_exp2() it needs no multiplication for its argument or its leading coefficient: the caller
/// folds both into constants, through exponent_of().
template <int kDegree>
struct Power {
  static constexpr double kGain = kDegree == 3 ? 12.816482075 : 73.887069151;

  /// The argument that gives this weight, which is at most 1.
  static float exponent_of(double weight) {
    return static_cast<float>(std::log2(std::max(weight, 0x1p-200) / kGain) * kExponentUnit);
  }

  static HWY_INLINE Vector of(Vector exponent) {
    const Floats d;
    const Ints di;
    const auto fraction_bits = hn::Set(di, 0x7FFFFF);
    const auto bits = hn::Max(hn::ConvertInRangeTo(di, exponent), hn::Set(di, -126 * (1 << 23)));
    const Vector m = hn::BitCast(d, hn::OrAnd(hn::BitCast(di, hn::Set(d, 1)), bits, fraction_bits));
    // Minimax fits of kGain 2^(m - 1) on [1, 2].
    Vector p;
    if constexpr (kDegree == 3) {
      p = hn::MulAdd(hn::Sub(m, hn::Set(d, 0.102614472F)), m, hn::Set(d, 6.12336706F));
      p = hn::MulAdd(p, m, hn::Set(d, 5.79477106F));
    } else {
      p = hn::MulAdd(hn::Sub(m, hn::Set(d, 0.157025603F)), m, hn::Set(d, 12.3105745F));
      p = hn::MulAdd(hn::MulAdd(p, m, hn::Set(d, 23.0539501F)), m, hn::Set(d, 37.6797618F));
    }
    return hn::BitCast(d, hn::Add(hn::BitCast(di, p), hn::AndNot(fraction_bits, bits)));
  }
};

/// A Gaussian range, for pixels that all count alike and a spatial function with f(k) = f(-k).
template <int kDegree>
struct GaussianWeigher {
  static constexpr bool kGeneral = false;
  using Tap = float;

  static Tap tap(double there, double /*back*/) { return Power<kDegree>::exponent_of(there); }
  /// What the guide must have been multiplied by.
  static double guide_scale(double sigma) {
    return std::sqrt(kExponentUnit * std::numbers::log2e / 2) / sigma;
  }

  /// The distance may have a sign.
  HWY_INLINE void operator()(Vector distance, const Tap& tap, Vector& there, Vector& back) const {
    there = back = Power<kDegree>::of(hn::NegMulAdd(distance, distance, hn::Set(Floats(), tap)));
  }
};

/// Any functions. The kernel also multiplies its weights by the pixels' own.
class GeneralWeigher {
 public:
  static constexpr bool kGeneral = true;
  struct Tap {
    float there;
    float back;
  };

  static Tap tap(double there, double back) {
    return {static_cast<float>(there), static_cast<float>(back)};
  }

  explicit GeneralWeigher(const DirectJob& job)
      : table_(job.settings.options.range_function ? &job.range : nullptr),
        falloff_(job.settings.options.range),
        sigma_(static_cast<float>(job.settings.sigma_range)),
        inverse_sigma_(static_cast<float>(1 / job.settings.sigma_range)) {}

  HWY_INLINE void operator()(Vector distance, const Tap& tap, Vector& there, Vector& back) const {
    const Vector weight =
        table_ == nullptr ? compute(hn::Abs(distance)) : look_up(hn::Abs(distance));
    there = hn::Mul(weight, hn::Set(Floats(), tap.there));
    back = hn::Mul(weight, hn::Set(Floats(), tap.back));
  }

 private:
  HWY_INLINE Vector compute(Vector distance) const {
    const Floats d;
    const Vector one = hn::Set(d, 1);
    if (falloff_ == Falloff::kFlat) return one;
    if (falloff_ == Falloff::kBox) {
      return hn::IfThenElseZero(hn::Le(distance, hn::Set(d, sigma_)), one);
    }
    Vector x = hn::Mul(distance, hn::Set(d, inverse_sigma_));
    if (falloff_ != Falloff::kExponential) x = hn::Mul(hn::Mul(x, hn::Set(d, 0.5F)), x);
    if (falloff_ == Falloff::kLorentzian) return hn::Div(one, hn::Add(one, x));
    constexpr auto kUnit = static_cast<float>(kExponentUnit * std::numbers::log2e);
    const Vector weight = Power<4>::of(hn::NegMulAdd(x, hn::Set(d, kUnit), hn::Set(d, exponent_)));
    // Even the least weight would let in something of a huge value.
    return hn::IfThenElseZero(hn::Lt(x, hn::Set(d, 80)), weight);
  }

  HWY_INLINE Vector look_up(Vector distance) const {
    const Floats d;
    const Ints di;
    const float* weights = table_->weights.data();
    const auto last = static_cast<std::int32_t>(table_->weights.size() - 1);
    if (!table_->logarithmic) {
      // Lanes beyond the tile hold zeros, which may lie outside the guide's span.
      const auto index = hn::Min(hn::ConvertInRangeTo(di, distance), hn::Set(di, last));
      return hn::GatherIndex(d, weights, index);
    }
    constexpr int kStep = 1 << RangeTable::kStepBits;
    const auto bits = hn::Clamp(hn::Sub(hn::BitCast(di, distance), hn::Set(di, table_->first_bits)),
                                hn::Zero(di), hn::Set(di, last * kStep - 1));
    const auto node = hn::ShiftRight<RangeTable::kStepBits>(bits);
    const Vector past = hn::ConvertTo(d, hn::And(bits, hn::Set(di, kStep - 1)));
    const Vector below = hn::GatherIndex(d, weights, node);
    return hn::MulAdd(hn::Sub(hn::GatherIndex(d, weights + 1, node), below),
                      hn::Mul(past, hn::Set(d, 1.0F / kStep)), below);
  }

  const RangeTable* table_;
  Falloff falloff_;
  float sigma_;
  float inverse_sigma_;
  float exponent_ = Power<4>::exponent_of(1);
};

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
