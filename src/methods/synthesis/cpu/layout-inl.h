// How a tile lies in memory.
//
// A row of a tile is a few vectors, its phases. With W phases, lane l of phase p holds the voxel at
// x = l W + p. Most neighbours along x are then the same lane of another vector, so sums along x
// need few shuffles, and every load is aligned. The row's outermost voxels are the patches' margin.
// Rows follow each other along y, and planes of rows along z.
#if defined(SMALTI_SYNTHESIS_LAYOUT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_SYNTHESIS_LAYOUT_INL_H
#undef SMALTI_SYNTHESIS_LAYOUT_INL_H
#else
#define SMALTI_SYNTHESIS_LAYOUT_INL_H
#endif

#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/box.h"

#ifndef SMALTI_INLINE_LAMBDA
#define SMALTI_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))
#endif

HWY_BEFORE_NAMESPACE();
namespace smalti::synthesis::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
using Buffer = std::vector<float, hwy::AlignedAllocator<float>>;
using Index = std::ptrdiff_t;

constexpr Floats kFloats;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kFloats));
/// The rows of a column: the part of a tile whose partial sums fit in the registers.
constexpr int kRows = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 2 : 4;

HWY_INLINE Vector load(const float* from) { return hn::Load(kFloats, from); }
HWY_INLINE void store(Vector v, float* to) { hn::Store(v, kFloats, to); }
HWY_INLINE void add_to(Vector v, float* to) { store(hn::Add(load(to), v), to); }
HWY_INLINE void add_product_to(Vector a, Vector b, float* to) {
  store(hn::MulAdd(a, b, load(to)), to);
}

/// Each lane takes the lane `kStep` (1 or -1) from it. The lane at the end gets zero or the other
/// end's value.
template <int kStep>
HWY_INLINE Vector next_lanes(Vector v) {
#if HWY_TARGET == HWY_AVX2
  const hn::RebindToSigned<Floats> di;
  const auto lanes = hn::And(hn::Iota(di, kStep), hn::Set(di, kLanes - 1));
  return hn::TableLookupLanes(v, hn::IndicesFromVec(kFloats, lanes));
#else
  return kStep == 1 ? hn::Slide1Down(kFloats, v) : hn::Slide1Up(kFloats, v);
#endif
}

/// Even, and enough that a patch reaches no further than the next lane.
constexpr int phase_count(int patch_width) { return std::max(2, (patch_width / 2 + 1) / 2 * 2); }

/// Where the voxel at `x` lies in its row.
constexpr int lane_position(int x, int phases) { return x % phases * kLanes + x / phases; }

/// Rows of a larger block, from some row of some plane on.
struct Planes {
  const float* data = nullptr;
  Index pitch = 0;  ///< Floats from one plane to the next.
};

/// A box of a volume, edge voxels repeated, from which rows can be laid out at any shift along x.
class Block {
 public:
  template <class T, class Convert>
  void read(const BasicVolumeView<T>& volume, const Box& box, Convert convert) {
    size_ = box.size;
    plain_.resize(voxel_count(size_));
    const int before = std::clamp(-box.origin[0], 0, size_[0]);
    const int inside = std::clamp(volume.size[0] - box.origin[0], before, size_[0]);
    const auto row_at = [&](int y, int z) {
      return &volume(0, std::clamp(y, 0, volume.size[1] - 1), std::clamp(z, 0, volume.size[2] - 1));
    };
    float* HWY_RESTRICT to = plain_.data();
    for (int z = box.origin[2]; z < box.end(2); ++z) {
      for (int y = box.origin[1]; y < box.end(1); ++y, to += size_[0]) {
        // The rows are too short for the processor's own prefetching.
        const T* ahead = row_at(y, z + 1);
        constexpr int kLine = 64 / sizeof(T);
        for (int x = before; x < inside + kLine - 1; x += kLine) {
          hwy::Prefetch(ahead + (box.origin[0] + std::min(x, inside - 1)));
        }
        const T* HWY_RESTRICT from = row_at(y, z);
        for (int x = 0; x < before; ++x) to[x] = convert(from[0]);
        for (int x = before; x < inside; ++x) to[x] = convert(from[box.origin[0] + x]);
        for (int x = inside; x < size_[0]; ++x) to[x] = convert(from[volume.size[0] - 1]);
      }
    }
  }

  /// Lays out the `phases` * kLanes voxels of each row that start `shift` voxels in.
  HWY_NOINLINE void lay_out(int shift, int phases) {
    row_ = phases * kLanes;
    const Index rows = static_cast<Index>(size_[1]) * size_[2];
    const Index width = size_[0];
    laid_.resize(rows * row_);
    const float* from = plain_.data() + shift;
    float* to = laid_.data();
    const hn::RebindToSigned<Floats> di;
    const auto lanes = hn::Mul(hn::Iota(di, 0), hn::Set(di, phases));
    for (Index i = 0; i < rows; ++i, from += width) {
      if (phases == 2) {
        Vector even;
        Vector odd;
        hn::LoadInterleaved2(kFloats, from, even, odd);
        store(even, to);
        store(odd, to + kLanes);
      } else {
        for (int p = 0; p < phases; ++p) {
          store(hn::GatherIndex(kFloats, from + p, lanes), to + p * kLanes);
        }
      }
      to += phases * kLanes;
    }
  }

  Planes from(int y, int z) const {
    const Index pitch = size_[1] * row_;
    return {laid_.data() + z * pitch + y * row_, pitch};
  }

 private:
  Extent size_{};
  Index row_ = 0;
  Buffer plain_;
  Buffer laid_;
};

}  // namespace smalti::synthesis::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
