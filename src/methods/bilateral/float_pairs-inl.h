// The float kernel's sums. A block of p keeps its own in registers, and its rows share each load
// and store of those of q.
#if defined(SMALTI_BILATERAL_FLOAT_PAIRS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_BILATERAL_FLOAT_PAIRS_INL_H
#undef SMALTI_BILATERAL_FLOAT_PAIRS_INL_H
#else
#define SMALTI_BILATERAL_FLOAT_PAIRS_INL_H
#endif

#include <hwy/highway.h>

#include <span>

#include "methods/bilateral/float_planes-inl.h"
#include "methods/bilateral/half_window.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {

template <class Weigher, int kGuides, int kColours, bool kPlain>
class PairKernel {
 public:
  static constexpr Layout kLayout{kGuides, kColours, kPlain, Weigher::kGeneral};
  static constexpr int kRows = Weigher::kGeneral ? 2 : (kColours == 3 || kFewRegisters ? 3 : 4);
  static constexpr int kWidth = kLanes;
  /// A longer float sum drifts, by many levels of 16 bits.
  static constexpr std::size_t kPart = 600;
  using Window = HalfWindow<typename Weigher::Tap, kRows>;
  using Stop = typename Window::Stop;

  /// Adds to the sums of differences.
  static HWY_NOINLINE HWY_FLATTEN void add_block(const Block& place, std::span<const Stop> stops,
                                                 const Weigher& weigher) {
    const Floats d;
    float* block = place.row + place.x;
    Side p[kRows];
    for_each_row<kRows>([&](int i) HWY_ATTR {
      load(block + i * kStride, p[i]);
#pragma GCC unroll 8
      for (int c = 0; c <= kColours; ++c) p[i].sums[c] = hn::Zero(d);
    });
    for (const Stop *stop = stops.data(), *end = stop + stops.size(); stop != end;) {
      if constexpr (kUnrollsRuns) {
        if (stop->starts_run) {
          for_each_row<kRows - 1>([&](int i) HWY_ATTR { meet(p, block, *stop++, 0, i, weigher); });
          while (stop->rows == (1U << kRows) - 1) meet(p, block, *stop++, 0, kRows - 1, weigher);
          for_each_row<kRows - 1>(
              [&](int i) HWY_ATTR { meet(p, block, *stop++, i + 1, kRows - 1, weigher); });
          continue;
        }
      }
      float* other = block + stop->dy * kStride + stop->dx;
      Side q;
      load(other, q);
      for_each_row<kRows>(stop->rows, [&](int i) HWY_ATTR {
        add_pair(p[i], q, weigh(p[i], q, stop->taps[i], weigher));
      });
      store_planes(q.sums, other + kSamples * kPitch);
      ++stop;
    }
    // The block's rows have been each other's q.
    for_each_row<kRows>([&](int i) HWY_ATTR {
#pragma GCC unroll 8
      for (int c = 0; c <= kColours; ++c) {
        float* sum = block + i * kStride + (kSamples + c) * kPitch;
        hn::Store(hn::Add(hn::Load(d, sum), p[i].sums[c]), d, sum);
      }
    });
  }

 private:
  /// Only the shortest pairs gain from it.
  static constexpr bool kUnrollsRuns = kPlain && kColours == 1;
  static constexpr int kSamples = kLayout.sums();
  static constexpr std::ptrdiff_t kStride = kLayout.stride();

  struct Side {
    Vector samples[kSamples];
    Vector trust;
    Vector sums[kColours + 1];  ///< The last is the sum of weights.
  };

  static HWY_INLINE void load(const float* from, Side& side) {
    load_planes(from, side.samples);
    load_planes(from + kSamples * kPitch, side.sums);
    if (Weigher::kGeneral) side.trust = hn::LoadU(Floats(), from + kLayout.trust() * kPitch);
  }

  struct Pair {
    Vector step[kSamples];
    Vector there;
    Vector back;
  };

  static HWY_INLINE Pair weigh(const Side& p, const Side& q, const typename Weigher::Tap& tap,
                               const Weigher& weigher) {
    Pair pair;
#pragma GCC unroll 8
    for (int i = 0; i < kSamples; ++i) pair.step[i] = hn::Sub(q.samples[i], p.samples[i]);
    Vector distance = pair.step[0];
    if constexpr (kGuides == 3) {
      distance = hn::Add(hn::Add(hn::Abs(distance), hn::Abs(pair.step[1])), hn::Abs(pair.step[2]));
    }
    weigher(distance, tap, pair.there, pair.back);
    if constexpr (Weigher::kGeneral) {
      pair.there = hn::Mul(pair.there, q.trust);
      pair.back = hn::Mul(pair.back, p.trust);
    }
    return pair;
  }

  static HWY_INLINE void add_pair(Side& p, Side& q, const Pair& pair) {
#pragma GCC unroll 8
    for (int c = 0; c < kColours; ++c) {
      p.sums[c] = hn::MulAdd(pair.there, pair.step[kLayout.values() + c], p.sums[c]);
      q.sums[c] = hn::NegMulAdd(pair.back, pair.step[kLayout.values() + c], q.sums[c]);
    }
    p.sums[kColours] = hn::Add(p.sums[kColours], pair.there);
    q.sums[kColours] = hn::Add(q.sums[kColours], pair.back);
  }

  /// The weights come first, so that fewer instructions wait in the processor's queues.
  static HWY_INLINE void meet(Side (&p)[kRows], float* block, const Stop& stop, int first_row,
                              int last_row, const Weigher& weigher) {
    float* other = block + stop.dy * kStride + stop.dx;
    Side q;
    load(other, q);
    Pair pairs[kRows];
    for_each_row<kRows>([&](int i) HWY_ATTR {
      if (i >= first_row && i <= last_row) pairs[i] = weigh(p[i], q, stop.taps[i], weigher);
    });
    for_each_row<kRows>([&](int i) HWY_ATTR {
      if (i >= first_row && i <= last_row) add_pair(p[i], q, pairs[i]);
    });
    store_planes(q.sums, other + kSamples * kPitch);
  }
};

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
