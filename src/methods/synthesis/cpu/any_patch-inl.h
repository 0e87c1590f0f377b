// Patch sums over one column of a tile, for a patch of any size: one axis after another, through
// buffers that stay in the cache.
#if defined(SMALTI_SYNTHESIS_ANY_PATCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_SYNTHESIS_ANY_PATCH_INL_H
#undef SMALTI_SYNTHESIS_ANY_PATCH_INL_H
#else
#define SMALTI_SYNTHESIS_ANY_PATCH_INL_H
#endif

#include <type_traits>

#include "methods/synthesis/cpu/layout-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::synthesis::HWY_NAMESPACE {

/// A column has kRows rows, and an even depth unless the patch is flat. Its results go to
/// sink(z, i, vector), where i counts floats from the start of plane z.
class AnyPatch {
 public:
  AnyPatch(const Extent& size, int deepest)
      : size_(size), row_(phase_count(size[0]) * kLanes), plane_(kRows * row_) {
    const Index planes = deepest + 2 * (size[2] - 1);
    first_.resize(planes * plane_);
    second_.resize(first_.size());
    padded_planes_.resize(first_.size());
  }

  int row() const { return row_; }

  /// Gives the sink minus the sum of squared differences of each patch. `target` and `source`
  /// start at the first patch's corner.
  template <class Sink>
  HWY_INLINE void compare(Planes target, Planes source, int depth, Sink sink) {
    sum_squares_along_y(target, source, depth + size_[2] - 1, first_.data());
    const float* sums = first_.data();
    if (size_[2] > 1) {
      sum_along_z(sums, depth, second_.data());
      sums = second_.data();
    }
    sum_along_x(sums, depth, sink);
  }

  /// Gives the sink, for each voxel that the column's patches cover, the sum of their weights. The
  /// weights of the rows' margins are zero.
  template <class Sink>
  HWY_INLINE void spread(const float* weights, int depth, Sink sink) {
    spread_along_x_and_z(weights, depth);
    const Index row = row_;
    const int extra_planes = size_[2] - 1;
    const float* rows = second_.data();
    with_constant(size_[1], [&](auto size) SMALTI_INLINE_LAMBDA {
      for (Index z = 0; z < depth + extra_planes; ++z) {
        for (Index i = 0; i < row; i += kLanes) {
          const float* from = rows + z * kRows * row + i;
          window_sums(
              size, kRows + size - 1,
              [&](int k) SMALTI_INLINE_LAMBDA {
                const int y = k - (size - 1);
                return y >= 0 && y < kRows ? load(from + y * row) : hn::Zero(kFloats);
              },
              [&](int y, Vector sum) SMALTI_INLINE_LAMBDA { sink(z, y * row + i, sum); });
        }
      }
    });
  }

 private:
  /// Into second_. The padded planes keep zeros on either side of what is written.
  HWY_NOINLINE void spread_along_x_and_z(const float* weights, int depth) {
    const Index plane = plane_;
    const int extra_planes = size_[2] - 1;
    float* inner = padded_planes_.data() + extra_planes * plane;
    std::fill_n(inner + depth * plane, depth < written_depth_ ? extra_planes * plane : 0, 0.0F);
    written_depth_ = std::max(written_depth_, depth);
    sum_along_x(weights, depth, [=](Index z, Index i, Vector sum) SMALTI_INLINE_LAMBDA {
      store(sum, inner + z * plane + i);
    });
    sum_along_z(padded_planes_.data(), depth + extra_planes, second_.data());
  }

  /// Calls body(size), with the size as a constant where it is a common one.
  template <class Body>
  static HWY_INLINE void with_constant(int size, Body body) {
    switch (size) {
      case 1:
        return body(std::integral_constant<int, 1>());
      case 3:
        return body(std::integral_constant<int, 3>());
      case 5:
        return body(std::integral_constant<int, 5>());
      case 7:
        return body(std::integral_constant<int, 7>());
      case 11:
        return body(std::integral_constant<int, 11>());
      default:
        return body(size);
    }
  }

  /// Gives emit(i, get(i) + ... + get(i + size - 1)) for each i below an even count. With a
  /// constant size each element is fetched once, and pairs of elements are added once.
  template <class Size, class Get, class Emit>
  static HWY_INLINE void window_sums(Size size, int count, Get get, Emit emit) {
    if constexpr (std::is_same_v<Size, int>) {
      for (int i = 0; i < count; i += 2) {
        Vector shared = get(i + 1);
        for (int k = 2; k < size; ++k) shared = hn::Add(shared, get(i + k));
        emit(i, hn::Add(get(i), shared));
        emit(i + 1, hn::Add(shared, get(i + size)));
      }
    } else if constexpr (Size::value == 1) {
      for (int i = 0; i < count; ++i) emit(i, get(i));
    } else {
      constexpr int kPairs = Size::value / 2;
      Vector even[kPairs + 1];  // even[k] is element i + 2k,
      Vector pair[kPairs];      // and pair[k] the sum of the two after it.
      even[0] = get(0);
      HWY_UNROLL(6)
      for (int k = 1; k < kPairs; ++k) {
        even[k] = get(2 * k);
        pair[k - 1] = hn::Add(get(2 * k - 1), even[k]);
      }
      Vector odd = get(size - 2);
      HWY_UNROLL(7)
      for (int i = 0; i < count; i += 2) {
        even[kPairs] = get(i + size - 1);
        Vector shared = pair[kPairs - 1] = hn::Add(odd, even[kPairs]);
        HWY_UNROLL(6)
        for (int k = 0; k + 1 < kPairs; ++k) shared = hn::Add(shared, pair[k]);
        odd = get(i + size);
        emit(i, hn::Add(even[0], shared));
        emit(i + 1, hn::Add(shared, odd));
        HWY_UNROLL(6)
        for (int k = 0; k < kPairs; ++k) {
          even[k] = even[k + 1];
          if (k + 1 < kPairs) pair[k] = pair[k + 1];
        }
      }
    }
  }

  HWY_NOINLINE void sum_squares_along_y(Planes target, Planes source, int planes, float* to) const {
    const Index row = row_;
    with_constant(size_[1], [&](auto size) SMALTI_INLINE_LAMBDA {
      for (Index z = 0; z < planes; ++z, to += kRows * row) {
        for (Index i = 0; i < row; i += kLanes) {
          const float* t = target.data + z * target.pitch + i;
          const float* s = source.data + z * source.pitch + i;
          window_sums(
              size, kRows,
              [&](int y) SMALTI_INLINE_LAMBDA {
                const Vector difference = hn::Sub(load(t + y * row), load(s + y * row));
                return hn::NegMulAdd(difference, difference, hn::Zero(kFloats));
              },
              [&](int y, Vector sum) SMALTI_INLINE_LAMBDA { store(sum, to + y * row + i); });
        }
      }
    });
  }

  HWY_NOINLINE void sum_along_z(const float* from, int depth, float* to) const {
    const Index plane = plane_;
    with_constant(size_[2], [&](auto size) SMALTI_INLINE_LAMBDA {
      for (Index i = 0; i < plane; i += kLanes) {
        window_sums(
            size, depth, [&](int z) SMALTI_INLINE_LAMBDA { return load(from + z * plane + i); },
            [&](int z, Vector sum) SMALTI_INLINE_LAMBDA { store(sum, to + z * plane + i); });
      }
    });
  }

  template <class Sink>
  HWY_INLINE void sum_along_x(const float* sums, int depth, Sink sink) const {
    with_constant(size_[0], [&](auto size) SMALTI_INLINE_LAMBDA {
      const int phases = phase_count(size);
      for (Index z = 0; z < depth; ++z) {
        for (Index i = 0; i < kRows * phases * kLanes; i += phases * kLanes) {
          const float* from = sums + z * kRows * phases * kLanes + i;
          window_sums(
              size, phases,
              [&](int k) SMALTI_INLINE_LAMBDA {
                const int p = k - size / 2;
                if (p < 0) return next_lanes<-1>(load(from + (p + phases) * kLanes));
                if (p >= phases) return next_lanes<1>(load(from + (p - phases) * kLanes));
                return load(from + p * kLanes);
              },
              [&](int p, Vector sum) SMALTI_INLINE_LAMBDA { sink(z, i + p * kLanes, sum); });
        }
      }
    });
  }

  Extent size_;
  int row_;
  int plane_;
  int written_depth_ = 0;
  Buffer first_;
  Buffer second_;
  Buffer padded_planes_;
};

}  // namespace smalti::synthesis::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
