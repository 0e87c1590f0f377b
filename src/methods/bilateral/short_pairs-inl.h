// The kernel for 8-bit images with a colour guide and a Gaussian range, where the byte kernel does
// not apply. For each block it finds all the weights in 16-bit lanes (short_gaussian.h), then adds
// them to the sums of p, then to those of q. Apart, each of the three fits in 16 registers.
#if defined(SMALTI_BILATERAL_SHORT_PAIRS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_BILATERAL_SHORT_PAIRS_INL_H
#undef SMALTI_BILATERAL_SHORT_PAIRS_INL_H
#else
#define SMALTI_BILATERAL_SHORT_PAIRS_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <span>

#include "methods/bilateral/float_planes-inl.h"
#include "methods/bilateral/half_window.h"
#include "methods/bilateral/short_gaussian.h"
#include "methods/bilateral/vector_buffer.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {

constexpr bool kHasHalfFloats = HWY_TARGET != HWY_SSE2;

template <int kColours, bool kPlain>
class ShortKernel {
 public:
  static constexpr int kGuides = 3;
  static constexpr Layout kLayout{kGuides, kColours, kPlain, false, true, kGuides};
  static constexpr int kWidth = 2 * kLanes;
  static constexpr int kRows = kColours == 3 && kFewRegisters ? 3 : 4;
  static constexpr std::size_t kPart = SIZE_MAX;  ///< The drift is far below a level of 8 bits.
  using Window = HalfWindow<std::uint16_t, kRows>;
  using Stops = std::span<const typename Window::Stop>;

  ShortKernel(const Planes& planes, const Window& window, const ShortGaussian& gaussian)
      : planes_(planes), gaussian_(gaussian), pairs_(vector_buffer<Weights>(window.stops.size())) {}

  /// Copies `count` pixels of the guide, from the start of a row's margin, to the spare planes.
  void narrow_guide(float* from, int count) {
    const hn::Rebind<std::int16_t, Floats> d;
    std::int16_t* to = guide_row(from + planes_.left) - planes_.left;
    for (int c = 0; c < kGuides; ++c) {
      for (int x = 0; x < count + kWidth; x += kLanes) {
        const auto whole = hn::ConvertInRangeTo(Ints(), hn::Load(Floats(), from + c * kPitch + x));
        hn::Store(hn::DemoteTo(d, whole), d, to + c * kShortPitch + x);
      }
    }
  }

  /// Adds to the sums of values.
  void add_block(const Block& block, Stops stops) {
    const Weights* end = weigh(guide_row(block.row) + block.x, stops);
    for (int half = 0; half < kWidth && block.x + half < planes_.tile.width; half += kLanes) {
      const int x = block.x + half;
      if (block.has_tile) add_to_block(block.row + x, half, end);
      if (x + kLanes + planes_.radius > 0) add_to_others(block.row + x, half, end);
    }
  }

 private:
  using Shorts = hn::ScalableTag<std::int16_t>;
  using Bits = hn::ScalableTag<std::uint16_t>;
  static constexpr std::ptrdiff_t kShortPitch = 2 * kPitch;
  static constexpr std::ptrdiff_t kGuideStride = 2 * kLayout.stride();
  static constexpr std::ptrdiff_t kStride = kLayout.stride();
  static constexpr std::ptrdiff_t kValues = kLayout.values() * kPitch;
  static constexpr std::ptrdiff_t kSums = kLayout.sums() * kPitch;

  /// Of one stop, as half floats.
  struct Weights {
    HWY_ALIGN std::uint16_t of_row[kRows][kWidth];
    std::ptrdiff_t offset;  ///< Of q, in the planes.
    unsigned rows;
  };

  static std::int16_t* guide_row(float* row) {
    return reinterpret_cast<std::int16_t*>(row + kLayout.spare() * kPitch);
  }

  HWY_NOINLINE const Weights* weigh(const std::int16_t* block, Stops stops) {
    const Shorts ds;
    const Bits d;
    const auto farthest = hn::Set(ds, static_cast<std::int16_t>(gaussian_.farthest));
    const auto k1 = hn::Set(d, gaussian_.k1);
    const auto k2 = hn::Set(d, gaussian_.k2);
    Weights* out = pairs_.get();
    for (const auto& stop : stops) {
      hn::Vec<Shorts> q[kGuides];
#pragma GCC unroll 4
      for (int c = 0; c < kGuides; ++c) {
        q[c] = hn::LoadU(ds, block + stop.dy * kGuideStride + stop.dx + c * kShortPitch);
      }
      for_each_row<kRows>(stop.rows, [&](int i) HWY_ATTR {
        const auto apart = [&](int c) HWY_ATTR {
          return hn::Abs(hn::Sub(q[c], hn::Load(ds, block + i * kGuideStride + c * kShortPitch)));
        };
        const auto distance = hn::Add(hn::Add(apart(0), apart(1)), apart(2));
        const auto x = hn::BitCast(d, hn::Min(distance, farthest));
        const auto rough =
            hn::SaturatedSub(hn::Set(d, stop.taps[i]), hn::MulHigh(hn::Mul(x, k1), hn::Mul(x, k2)));
        const auto f = hn::ShiftLeft<6>(rough);
        const auto inner = hn::MulHigh(f, hn::Add(hn::MulHigh(f, hn::Set(d, 79)), hn::Set(d, 232)));
        hn::Store(hn::Sub(rough, hn::MulHigh(f, hn::Sub(hn::Set(d, 310), inner))), d,
                  out->of_row[i]);
      });
      out->offset = stop.dy * kStride + stop.dx;
      out->rows = stop.rows;
      ++out;
    }
    return out;
  }

  /// Adds a weighted pixel to sums, of which the last is that of the weights.
  static HWY_INLINE void add(const std::uint16_t* weights, const Vector (&values)[kColours],
                             Vector (&sums)[kColours + 1]) {
    const auto bits = hn::Load(hn::Rebind<std::uint16_t, Floats>(), weights);
    const Vector weight =
        hn::PromoteTo(Floats(), hn::BitCast(hn::Rebind<hwy::float16_t, Floats>(), bits));
#pragma GCC unroll 4
    for (int c = 0; c < kColours; ++c) sums[c] = hn::MulAdd(weight, values[c], sums[c]);
    sums[kColours] = hn::Add(sums[kColours], weight);
  }

  HWY_NOINLINE void add_to_block(float* block, int half, const Weights* end) const {
    Vector sums[kRows][kColours + 1];
    for_each_row<kRows>([&](int i) HWY_ATTR { load_planes(block + i * kStride + kSums, sums[i]); });
    for (const Weights* weights = pairs_.get(); weights != end; ++weights) {
      Vector q[kColours];
      load_planes(block + weights->offset + kValues, q);
      for_each_row<kRows>(weights->rows,
                          [&](int i) HWY_ATTR { add(weights->of_row[i] + half, q, sums[i]); });
    }
    for_each_row<kRows>([&](int i)
                            HWY_ATTR { store_planes(sums[i], block + i * kStride + kSums); });
  }

  HWY_NOINLINE void add_to_others(float* block, int half, const Weights* end) const {
    Vector p[kRows][kColours];
    for_each_row<kRows>([&](int i) HWY_ATTR { load_planes(block + i * kStride + kValues, p[i]); });
    for (const Weights* weights = pairs_.get(); weights != end; ++weights) {
      float* other = block + weights->offset + kSums;
      Vector sums[kColours + 1];
      load_planes(other, sums);
      for_each_row<kRows>(weights->rows,
                          [&](int i) HWY_ATTR { add(weights->of_row[i] + half, p[i], sums); });
      store_planes(sums, other);
    }
  }

  const Planes& planes_;
  ShortGaussian gaussian_;
  VectorBuffer<Weights> pairs_;
};

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
