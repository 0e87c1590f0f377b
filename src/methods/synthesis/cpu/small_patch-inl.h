// Patch sums over one column of a tile, for the usual patches, 3x3x3 and 3x3x1. The column is
// walked along z with every partial sum in a register. Two neighbouring sums of three share their
// middle pair, so each axis costs one and a half additions a voxel.
#if defined(SMALTI_SYNTHESIS_SMALL_PATCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_SYNTHESIS_SMALL_PATCH_INL_H
#undef SMALTI_SYNTHESIS_SMALL_PATCH_INL_H
#else
#define SMALTI_SYNTHESIS_SMALL_PATCH_INL_H
#endif

#include "methods/synthesis/cpu/layout-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::synthesis::HWY_NAMESPACE {

/// The interface is AnyPatch's.
template <int kDepth>
class SmallPatch {
 public:
  static constexpr int row() { return 2 * kLanes; }

  template <class Sink>
  HWY_INLINE void compare(Planes target, Planes source, int depth, Sink sink) {
    const auto plane = [&](Index z, auto emit) SMALTI_INLINE_LAMBDA {
      sum_squares_along_y(target.data + z * target.pitch, source.data + z * source.pitch, emit);
    };
    const auto finish = [&](Index z, int y, Row sum) SMALTI_INLINE_LAMBDA {
      sum = sum_along_x(sum);
      sink(z, y * row(), sum.even);
      sink(z, y * row() + kLanes, sum.odd);
    };
    if constexpr (kDepth == 1) {
      for (Index z = 0; z < depth; ++z) {
        plane(z, [&](int y, Row sum) SMALTI_INLINE_LAMBDA { finish(z, y, sum); });
      }
    } else {
      Window window;
      plane(0, [&](int y, Row sum) SMALTI_INLINE_LAMBDA { window.older[y] = sum; });
      plane(1, [&](int y, Row sum) SMALTI_INLINE_LAMBDA { window.newer[y] = sum; });
      for (Index z = 0; z < depth; z += 2) {
        plane(z + 2,
              [&](int y, Row sum) SMALTI_INLINE_LAMBDA { finish(z, y, window.first(y, sum)); });
        plane(z + 3, [&](int y, Row sum)
                         SMALTI_INLINE_LAMBDA { finish(z + 1, y, window.second(y, sum)); });
      }
    }
  }

  template <class Sink>
  HWY_INLINE void spread(const float* weights, int depth, Sink sink) {
    const auto across = [&](Index z, int y) SMALTI_INLINE_LAMBDA {
      return sum_along_x(load_row(weights + (z * kRows + y) * row()));
    };
    const auto plane = [&](Index z, auto get) SMALTI_INLINE_LAMBDA {
      spread_along_y(get, [&](int y, Row sum) SMALTI_INLINE_LAMBDA {
        sink(z, y * row(), sum.even);
        sink(z, y * row() + kLanes, sum.odd);
      });
    };
    if constexpr (kDepth == 1) {
      for (Index z = 0; z < depth; ++z) {
        plane(z, [&](int y) SMALTI_INLINE_LAMBDA { return across(z, y); });
      }
    } else {
      Window window;
      plane(0, [&](int y) SMALTI_INLINE_LAMBDA { return window.older[y] = across(0, y); });
      plane(1, [&](int y) SMALTI_INLINE_LAMBDA {
        return add(window.older[y], window.newer[y] = across(1, y));
      });
      for (Index z = 2; z < depth; z += 2) {
        plane(z, [&](int y) SMALTI_INLINE_LAMBDA { return window.first(y, across(z, y)); });
        plane(z + 1,
              [&](int y) SMALTI_INLINE_LAMBDA { return window.second(y, across(z + 1, y)); });
      }
      plane(depth,
            [&](int y) SMALTI_INLINE_LAMBDA { return add(window.older[y], window.newer[y]); });
      plane(depth + 1, [&](int y) SMALTI_INLINE_LAMBDA { return window.newer[y]; });
    }
  }

 private:
  struct Row {
    Vector even;
    Vector odd;
  };

  static HWY_INLINE Row load_row(const float* from) { return {load(from), load(from + kLanes)}; }
  static HWY_INLINE Row add(Row a, Row b) {
    return {hn::Add(a.even, b.even), hn::Add(a.odd, b.odd)};
  }
  static HWY_INLINE Row minus_square(Row sum, Row a) {
    return {hn::NegMulAdd(a.even, a.even, sum.even), hn::NegMulAdd(a.odd, a.odd, sum.odd)};
  }

  /// The last two planes. Each call takes a row of the next plane and returns the sum of three;
  /// planes take turns between first() and second().
  struct Window {
    Row older[kRows];
    Row newer[kRows];

    HWY_INLINE Row first(int y, Row next) {
      newer[y] = add(newer[y], next);
      const Row sum = add(older[y], newer[y]);
      older[y] = next;
      return sum;
    }
    HWY_INLINE Row second(int y, Row next) {
      const Row sum = add(newer[y], next);
      newer[y] = next;
      return sum;
    }
  };

  static HWY_INLINE Row sum_along_x(Row r) {
    const Vector pair = hn::Add(r.even, r.odd);
    return {hn::Add(pair, next_lanes<-1>(r.odd)), hn::Add(pair, next_lanes<1>(r.even))};
  }

  template <class Emit>
  static HWY_INLINE void sum_squares_along_y(const float* target, const float* source, Emit emit) {
    const auto difference = [&](int y) SMALTI_INLINE_LAMBDA {
      const Row t = load_row(target + y * row());
      const Row s = load_row(source + y * row());
      return Row{hn::Sub(t.even, s.even), hn::Sub(t.odd, s.odd)};
    };
    Row a = difference(0);
    Row b = difference(1);
    HWY_UNROLL(4)
    for (int y = 0; y < kRows; y += 2) {
      const Row c = difference(y + 2);
      const Row pair = minus_square(minus_square({hn::Zero(kFloats), hn::Zero(kFloats)}, b), c);
      emit(y, minus_square(pair, a));
      a = c;
      b = difference(y + 3);
      emit(y + 1, minus_square(pair, b));
    }
  }

  /// From kRows rows to the kRows + 2 that their patches cover.
  template <class Get, class Emit>
  static HWY_INLINE void spread_along_y(Get get, Emit emit) {
    Row b = get(0);
    emit(0, b);
    Row c = get(1);
    Row pair = add(b, c);
    emit(1, pair);
    HWY_UNROLL(4)
    for (int y = 2; y < kRows; y += 2) {
      const Row d = get(y);
      emit(y, add(pair, d));
      const Row e = get(y + 1);
      pair = add(d, e);
      emit(y + 1, add(c, pair));
      c = e;
    }
    emit(kRows, pair);
    emit(kRows + 1, c);
  }
};

}  // namespace smalti::synthesis::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
