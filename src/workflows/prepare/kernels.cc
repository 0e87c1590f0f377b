#include "workflows/prepare/kernels.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workflows/prepare/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smalti::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Vector = hn::Vec<hn::ScalableTag<float>>;
constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<std::int32_t> kInts;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);

/// As much of a vector as lies within the count.
HWY_INLINE Vector load(const float* from, std::size_t count) {
  return count >= kLanes ? hn::LoadU(kFloats, from) : hn::LoadN(kFloats, from, count);
}

HWY_INLINE void store(Vector v, float* to, std::size_t count) {
  count >= kLanes ? hn::StoreU(v, kFloats, to) : hn::StoreN(v, kFloats, to, count);
}

HWY_INLINE Vector mix(Vector low, Vector high, Vector share) {
  return hn::MulAdd(share, hn::Sub(high, low), low);
}

/// Samples a stretch of a path in three passes. The middle one copies the cells' voxels, two at a
/// time, with plain loads: gather instructions are slow, or missing, on many processors.
class Sampler {
 public:
  static constexpr std::size_t kStretch = 128;

  explicit Sampler(const VolumeView& volume) : volume_(volume) {
    std::ptrdiff_t stride = 1;
    for (int i = 0; i < 3; stride *= volume.size[i++]) steps_[i] = volume.size[i] > 1 ? stride : 0;
  }

  void locate(const Path& path, std::size_t first, std::size_t count) {
    const Point start = Path{path.start, path.step}[first];
    for (int axis = 0; axis < 3; ++axis) {
      const Vector origin = hn::Set(kFloats, static_cast<float>(start[axis]));
      const Vector step = hn::Set(kFloats, static_cast<float>(path.step[axis]));
      const Vector last = hn::Set(kFloats, static_cast<float>(volume_.size[axis] - 1));
      const auto last_low = hn::Set(kInts, std::max(volume_.size[axis] - 2, 0));
      const auto stride = hn::Set(kInts, static_cast<std::int32_t>(steps_[axis]));
      const float* moves = path.moves != nullptr ? (*path.moves)[axis].data() + first : nullptr;
      Vector index = hn::Iota(kFloats, 0);
      for (std::size_t i = 0; i < count; i += kLanes) {
        Vector p = hn::MulAdd(index, step, origin);
        index = hn::Add(index, hn::Set(kFloats, kLanes));
        if (moves != nullptr) p = hn::Add(p, load(moves + i, count - i));
        const auto past_first = hn::Ge(p, hn::Zero(kFloats));  // False for NaN too.
        const auto inside = hn::And(past_first, hn::Lt(p, last));
        hn::Store(hn::IfThenElseZero(inside, hn::Set(kFloats, 1)), kFloats, inside_[axis] + i);
        p = hn::Min(hn::IfThenElseZero(past_first, p), last);
        const auto low = hn::Min(hn::ConvertTo(kInts, p), last_low);
        hn::Store(hn::Sub(p, hn::ConvertTo(kFloats, low)), kFloats, fractions_[axis] + i);
        hn::Store(axis == 0 ? low : hn::MulAdd(low, stride, hn::Load(kInts, corners_ + i)), kInts,
                  corners_ + i);
      }
    }
  }

  void fetch(std::size_t count) {
    const float* data = volume_.data;
    const std::array<std::ptrdiff_t, 4> offsets{0, steps_[1], steps_[2], steps_[1] + steps_[2]};
    // The plane beyond is new to the cache, and the rows that follow will want it.
    const auto last = static_cast<std::ptrdiff_t>(voxel_count(volume_.size)) - 1;
    for (std::size_t i = 0; i < count; i += 8)
      hwy::Prefetch(data + std::min(corners_[i] + steps_[2] + 4 * steps_[1], last));
    const bool one_wide = steps_[0] == 0;
    for (std::size_t i = 0; i < hwy::RoundUpTo(count, kLanes); ++i) {
      const float* corner = data + corners_[i];
      for (int edge = 0; edge < 4; ++edge) {
        if (one_wide) {
          edges_[edge][2 * i] = edges_[edge][2 * i + 1] = corner[offsets[edge]];
        } else {
          std::memcpy(&edges_[edge][2 * i], corner + offsets[edge], 2 * sizeof(float));
        }
      }
    }
  }

  void interpolate(std::size_t first, std::size_t count, float* values, Points* gradients) const {
    for (std::size_t i = 0; i < count; i += kLanes) {
      const Vector x = hn::Load(kFloats, fractions_[0] + i);
      const Vector y = hn::Load(kFloats, fractions_[1] + i);
      const Vector z = hn::Load(kFloats, fractions_[2] + i);
      Vector rise[4];
      Vector edge[4];
      for (int k = 0; k < 4; ++k) {
        hn::LoadInterleaved2(kFloats, edges_[k] + 2 * i, edge[k], rise[k]);
        rise[k] = hn::Sub(rise[k], edge[k]);
        edge[k] = hn::MulAdd(x, rise[k], edge[k]);
      }
      const Vector below = mix(edge[0], edge[1], y);
      const Vector above = mix(edge[2], edge[3], y);
      store(mix(below, above, z), values + first + i, count - i);
      if (gradients == nullptr) continue;
      const Vector slopes[3] = {mix(mix(rise[0], rise[1], y), mix(rise[2], rise[3], y), z),
                                mix(hn::Sub(edge[1], edge[0]), hn::Sub(edge[3], edge[2]), z),
                                hn::Sub(above, below)};
      for (int axis = 0; axis < 3; ++axis) {
        store(hn::Mul(slopes[axis], hn::Load(kFloats, inside_[axis] + i)),
              (*gradients)[axis].data() + first + i, count - i);
      }
    }
  }

 private:
  HWY_ALIGN float fractions_[3][kStretch];
  HWY_ALIGN float inside_[3][kStretch];     // 0 where the edge repeats along that axis; else 1.
  HWY_ALIGN float edges_[4][2 * kStretch];  // Both ends of each cell's edges along x.
  HWY_ALIGN std::int32_t corners_[kStretch];
  VolumeView volume_;
  std::array<std::ptrdiff_t, 3> steps_{};
};

}  // namespace

void sample_path(const VolumeView& volume, const Path& path, std::span<float> values,
                 Points* gradients) {
  Sampler sampler(volume);
  for (std::size_t first = 0; first < values.size(); first += Sampler::kStretch) {
    const std::size_t count = std::min(Sampler::kStretch, values.size() - first);
    sampler.locate(path, first, count);
    sampler.fetch(count);
    sampler.interpolate(first, count, values.data(), gradients);
  }
}

void blend_rows(const std::array<const float*, 4>& rows, float across, float up,
                std::span<float> to) {
  const Vector y = hn::Set(kFloats, across);
  const Vector z = hn::Set(kFloats, up);
  for (std::size_t i = 0; i < to.size(); i += kLanes) {
    const std::size_t left = to.size() - i;
    store(mix(mix(load(rows[0] + i, left), load(rows[1] + i, left), y),
              mix(load(rows[2] + i, left), load(rows[3] + i, left), y), z),
          to.data() + i, left);
  }
}

void convolve_line(const float* from, std::ptrdiff_t stride, std::span<const float> weights,
                   std::span<float> to) {
  for (std::size_t i = 0; i < to.size(); i += kLanes) {
    // The last vector overlaps the one before it, unless it is the only one.
    const std::size_t at = std::min(i, to.size() - std::min(to.size(), kLanes));
    const std::size_t left = to.size() - at;
    Vector sum = hn::Zero(kFloats);
    for (std::ptrdiff_t k = 0; k < std::ssize(weights); ++k) {
      const Vector pair =
          hn::Add(load(from + at - k * stride, left), load(from + at + k * stride, left));
      sum = hn::MulAdd(hn::Set(kFloats, weights[k]), pair, sum);
    }
    store(sum, to.data() + at, left);
  }
}

}  // namespace smalti::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti {

HWY_EXPORT(sample_path);
HWY_EXPORT(blend_rows);
HWY_EXPORT(convolve_line);

void sample(const VolumeView& volume, const Path& path, std::span<float> values,
            Points* gradients) {
  HWY_DYNAMIC_DISPATCH(sample_path)(volume, path, values, gradients);
}

void blend(const std::array<const float*, 4>& rows, float across, float up, std::span<float> to) {
  HWY_DYNAMIC_DISPATCH(blend_rows)(rows, across, up, to);
}

void convolve(const float* from, std::ptrdiff_t stride, std::span<const float> weights,
              std::span<float> to) {
  HWY_DYNAMIC_DISPATCH(convolve_line)(from, stride, weights, to);
}

}  // namespace smalti
#endif
