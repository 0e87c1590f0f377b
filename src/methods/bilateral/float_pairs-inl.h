// The float kernel's sums. A block of p keeps its own in registers, and its rows share each load
// and store of those of q.
#if defined(SMALTI_BILATERAL_FLOAT_PAIRS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_BILATERAL_FLOAT_PAIRS_INL_H
#undef SMALTI_BILATERAL_FLOAT_PAIRS_INL_H
#else
#define SMALTI_BILATERAL_FLOAT_PAIRS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <span>
#include <vector>

#include "methods/bilateral/float_planes-inl.h"
#include "methods/bilateral/half_window.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {

/// Adds the tile's sums to `earlier`, and leaves 0 in their place, or after the last part the
/// total.
inline void carry_sums(const Planes& planes, bool is_last, std::vector<double>& earlier) {
  const Rectangle tile = planes.tile;
  earlier.resize(static_cast<std::size_t>(tile.width) * tile.height * (planes.layout.colours + 1));
  double* total = earlier.data();
  for (int y = 0; y < tile.height; ++y) {
    for (int plane = planes.layout.sums(); plane <= planes.layout.total(); ++plane) {
      for (float& sum : std::span(planes.row(y) + plane * kPitch, tile.width)) {
        *total += sum;
        sum = is_last ? static_cast<float>(*total) : 0;
        ++total;
      }
    }
  }
}

template <class Weigher, int kGuides, int kColours, bool kPlain>
class PairKernel {
 public:
  static constexpr Layout kLayout{kGuides, kColours, kPlain, Weigher::kGeneral};
  static constexpr int kRows = Weigher::kGeneral ? 2 : (kColours == 3 || kFewRegisters ? 3 : 4);
  using Window = HalfWindow<typename Weigher::Tap, kRows>;

  /// Adds every pair with a pixel in the tile to the sums of differences, which start at 0.
  static void add_pairs(const Planes& planes, const Window& window, const Weigher& weigher,
                        const DirectJob& job) {
    // A long float sum drifts, by many levels of 16 bits. So a large window is added up in parts.
    constexpr std::size_t kPart = 600;
    const Stops stops = window.stops;
    std::vector<double> earlier;
    for (std::size_t first = 0; first < stops.size(); first += kPart) {
      const Stops part = stops.subspan(first, std::min(kPart, stops.size() - first));
      for_each_block(job, planes.tile, kLanes, kRows, [&](int x, int y, Reach reach) {
        add_block(planes.row(y) + x, reach, part, weigher);
      });
      if (stops.size() > kPart) carry_sums(planes, first + kPart >= stops.size(), earlier);
    }
  }

 private:
  using Stops = std::span<const typename Window::Stop>;
  static constexpr int kSamples = kLayout.sums();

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

  static HWY_INLINE void add_pair(Side& p, Side& q, const typename Weigher::Tap& tap,
                                  const Weigher& weigher) {
    Vector step[kSamples];
#pragma GCC unroll 8
    for (int i = 0; i < kSamples; ++i) step[i] = hn::Sub(q.samples[i], p.samples[i]);
    Vector distance = step[0];
    if constexpr (kGuides == 3) {
      distance = hn::Add(hn::Add(hn::Abs(step[0]), hn::Abs(step[1])), hn::Abs(step[2]));
    }
    Vector there;
    Vector back;
    weigher(distance, tap, there, back);
    if constexpr (Weigher::kGeneral) {
      there = hn::Mul(there, q.trust);
      back = hn::Mul(back, p.trust);
    }
#pragma GCC unroll 8
    for (int c = 0; c < kColours; ++c) {
      p.sums[c] = hn::MulAdd(there, step[kLayout.values() + c], p.sums[c]);
      q.sums[c] = hn::NegMulAdd(back, step[kLayout.values() + c], q.sums[c]);
    }
    p.sums[kColours] = hn::Add(p.sums[kColours], there);
    q.sums[kColours] = hn::Add(q.sums[kColours], back);
  }

  static HWY_NOINLINE void add_block(float* block, Reach reach, Stops stops,
                                     const Weigher& weigher) {
    const Floats d;
    constexpr std::ptrdiff_t kStride = kLayout.stride();
    Side p[kRows];
    for_each_row<kRows>([&](int i) HWY_ATTR {
      load(block + i * kStride, p[i]);
      for (Vector& sum : p[i].sums) sum = hn::Zero(d);
    });
    for (const auto& stop : stops) {
      if (!reach.takes(stop.dx, stop.dy)) continue;
      float* other = block + stop.dy * kStride + stop.dx;
      Side q;
      load(other, q);
      for_each_row<kRows>(stop.rows,
                          [&](int i) HWY_ATTR { add_pair(p[i], q, stop.taps[i], weigher); });
      store_planes(q.sums, other + kSamples * kPitch);
    }
    // The block's rows have been each other's q.
    for_each_row<kRows>([&](int i) HWY_ATTR {
      for (int c = 0; c <= kColours; ++c) {
        float* sum = block + i * kStride + (kSamples + c) * kPitch;
        hn::Store(hn::Add(hn::Load(d, sum), p[i].sums[c]), d, sum);
      }
    });
  }
};

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
