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

/// A float from 128 to 256 holds a whole part in the 7 bits that a shift makes an exponent of, and
/// a fraction in the 16 below. Exponents of weights are kept with this added.
constexpr float kExponentBias = 128;
constexpr float kLargestExponent = 125;

/// 2^-x, from x + kExponentBias, within a relative 8e-5 for degree 3 and 3e-6 for degree 4. It
/// takes 6 or 7 instructions, about half of fast_exp2()'s, by leaving the bias and the bounds to
/// the caller: it requires x from 0 to kLargestExponent.
template <int kDegree>
HWY_INLINE Vector inverse_power(Vector biased) {
  const Floats d;
  const Ints di;
  const auto bits = hn::BitCast(di, biased);
  const Vector fraction = hn::BitCast(d, hn::AndNot(hn::Set(di, 0x7F0000), bits));
  // Minimax fits of -(2^-f + f / 2), which the subtraction below turns into 2^-f.
  Vector p;
  if constexpr (kDegree == 3) {
    const Vector y = hn::MulAdd(fraction, hn::Set(d, 0.33919626F), hn::Set(d, -44.083733F));
    p = hn::MulAdd(hn::MulAdd(y, y, hn::Set(d, -0.7699338F)), y, hn::Set(d, -1.21695F));
  } else {
    const Vector y = hn::MulAdd(fraction, hn::Set(d, 0.28683898F), hn::Set(d, -37.277657F));
    const Vector z = hn::MulAdd(y, y, hn::Set(d, 0.5060714F));
    p = hn::NegMulAdd(z, z, hn::MulAdd(y, hn::Set(d, -1.1762625F), hn::Set(d, -0.98533237F)));
  }
  return hn::BitCast(d, hn::Sub(hn::BitCast(di, p), hn::ShiftLeft<7>(bits)));
}

HWY_INLINE Vector bound_exponent(Vector biased) {
  const Vector largest = hn::Set(Floats(), kExponentBias + kLargestExponent);
  return hn::BitCast(Floats(), hn::Min(hn::BitCast(Ints(), biased), hn::BitCast(Ints(), largest)));
}

inline float exponent_tap(double there, double /*back*/) {
  return static_cast<float>(kExponentBias - std::log2(there));
}

/// A Gaussian range, for pixels that all count alike and a spatial function with f(k) = f(-k).
/// Without kBounds, the caller has seen that no exponent can pass kLargestExponent.
template <int kDegree, bool kBounds = true>
struct GaussianWeigher {
  static constexpr bool kGeneral = false;
  using Tap = float;

  /// What the guide must be multiplied by.
  static double scale(double sigma) { return std::sqrt(std::numbers::log2e / 2) / sigma; }

  /// The distance may have a sign.
  HWY_INLINE void operator()(Vector distance, const Tap& tap, Vector& there, Vector& back) const {
    const Vector exponent = hn::MulAdd(distance, distance, hn::Set(Floats(), tap));
    there = back = inverse_power<kDegree>(kBounds ? bound_exponent(exponent) : exponent);
  }
};

/// Likewise for an exponential range.
struct ExponentialWeigher {
  static constexpr bool kGeneral = false;
  using Tap = float;

  static double scale(double sigma) { return std::numbers::log2e / sigma; }

  HWY_INLINE void operator()(Vector distance, const Tap& tap, Vector& there, Vector& back) const {
    there = back =
        inverse_power<4>(bound_exponent(hn::Add(hn::Abs(distance), hn::Set(Floats(), tap))));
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
    const Vector weight = inverse_power<4>(bound_exponent(
        hn::MulAdd(x, hn::Set(d, std::numbers::log2e_v<float>), hn::Set(d, kExponentBias))));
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
};

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
