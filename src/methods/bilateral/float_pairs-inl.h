// The float kernel's sums. The range weight between two pixels is the same either way, so each pair
// is weighed once: a pixel p meets the half of its window that lies to its right or straight below,
// and the weight goes to the sums of both. A block of rows of p keeps its sums in registers, and
// shares each load and store of the sums of q.
#if defined(SMALTI_BILATERAL_FLOAT_PAIRS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_BILATERAL_FLOAT_PAIRS_INL_H
#undef SMALTI_BILATERAL_FLOAT_PAIRS_INL_H
#else
#define SMALTI_BILATERAL_FLOAT_PAIRS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <vector>

#include "core/execution.h"
#include "methods/bilateral/float_planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {

/// The columns of the half window, each from its first tap with any weight to its last.
template <class Weigher>
struct HalfWindow {
  struct Column {
    int dx;
    int first_dy;
    int last_dy;
    int start;  ///< In `taps`.
  };

  explicit HalfWindow(const SpatialWeights& f) {
    for (int dx = 0; dx <= f.radius(); ++dx) {
      const auto unused = [&](int dy) { return f(dx, dy) == 0 && f(-dx, -dy) == 0; };
      Column column{dx, dx == 0 ? 1 : -f.radius(), f.radius(), static_cast<int>(taps.size())};
      while (column.first_dy <= column.last_dy && unused(column.first_dy)) ++column.first_dy;
      while (column.first_dy <= column.last_dy && unused(column.last_dy)) --column.last_dy;
      if (column.first_dy <= column.last_dy) columns.push_back(column);
      for (int dy = column.first_dy; dy <= column.last_dy; ++dy) {
        taps.push_back(Weigher::tap(f(dx, dy), f(-dx, -dy)));
      }
    }
  }

  std::vector<Column> columns;
  std::vector<typename Weigher::Tap> taps;
};

template <class Weigher, int kGuides, int kColours, bool kPlain>
class PairKernel {
 public:
  static constexpr Layout kLayout{kGuides, kColours, kPlain, Weigher::kGeneral};
  static constexpr int kRows = Weigher::kGeneral ? 2 : (kColours == 1 ? GREY_ROWS : COLOUR_ROWS);

  /// Adds every pair with a pixel in the tile to the sums, which start at 0.
  static void add_pairs(const Planes& planes, const HalfWindow<Weigher>& window,
                        const Weigher& weigher, const Context& context) {
    const int height = planes.tile.height;
    for (int y = -planes.radius; y < height + planes.radius; y += kRows) {
      throw_if_cancelled(context);
      const bool in_margin = y + kRows <= 0 || y >= height;
      const int top = (in_margin ? 0 : -planes.radius) - y;
      const int bottom = height - 1 + (in_margin ? 0 : planes.radius) - y;
      for (int x = -planes.left; x < planes.tile.width; x += kLanes) {
        add_block(planes.row(y) + x, top, bottom, -x - kLanes + 1, window, weigher);
      }
    }
  }

 private:
  static constexpr int kSamples = kLayout.sums();

  struct Side {
    Vector samples[kSamples];
    Vector trust;
    Vector sums[kColours + 1];  ///< The last is the sum of weights.
  };

  static HWY_INLINE void load(const float* from, Side& side) {
    const Floats d;
#pragma GCC unroll 8
    for (int i = 0; i < kSamples; ++i) side.samples[i] = hn::LoadU(d, from + i * kPitch);
#pragma GCC unroll 8
    for (int i = 0; i <= kColours; ++i) side.sums[i] = hn::LoadU(d, from + (kSamples + i) * kPitch);
    if (Weigher::kGeneral) side.trust = hn::LoadU(d, from + kLayout.trust() * kPitch);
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

  /// Pairs the block with the rows from `top` to `bottom` below its first, from `least_dx` on.
  static HWY_INLINE void add_block(float* block, int top, int bottom, int least_dx,
                                   const HalfWindow<Weigher>& window, const Weigher& weigher) {
    const Floats d;
    constexpr std::ptrdiff_t kStride = kLayout.stride();
    Side p[kRows];
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      load(block + i * kStride, p[i]);
#pragma GCC unroll 8
      for (int c = 0; c <= kColours; ++c) p[i].sums[c] = hn::Zero(d);
    }
    for (const auto column : window.columns) {
      if (column.dx < least_dx) continue;
      const int first = std::max(column.first_dy, top);
      const int last = std::min(column.last_dy + kRows - 1, bottom) - column.first_dy;
      const auto span = static_cast<unsigned>(column.last_dy - column.first_dy);
      const auto* taps = window.taps.data() + column.start;
      for (std::ptrdiff_t tap = first - column.first_dy; tap <= last; ++tap) {
        float* other = block + (column.first_dy + tap) * kStride + column.dx;
        Side q;
        load(other, q);
#pragma GCC unroll 8
        for (int i = 0; i < kRows; ++i) {
          if (HWY_LIKELY(static_cast<unsigned>(tap - i) <= span)) {
            add_pair(p[i], q, taps[tap - i], weigher);
          }
        }
#pragma GCC unroll 8
        for (int c = 0; c <= kColours; ++c)
          hn::StoreU(q.sums[c], d, other + (kSamples + c) * kPitch);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 8
      for (int c = 0; c <= kColours; ++c) {
        float* sum = block + i * kStride + (kSamples + c) * kPitch;
        hn::Store(hn::Add(hn::Load(d, sum), p[i].sums[c]), d, sum);
      }
    }
  }
};

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
