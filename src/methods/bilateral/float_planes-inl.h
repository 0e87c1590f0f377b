// Rows of a tile and its margins as planes of floats, and the way in and out of them.
#if defined(SMALTI_BILATERAL_FLOAT_PLANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_BILATERAL_FLOAT_PLANES_INL_H
#undef SMALTI_BILATERAL_FLOAT_PLANES_INL_H
#else
#define SMALTI_BILATERAL_FLOAT_PLANES_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <tuple>

#include "methods/bilateral/colour.h"
#include "methods/bilateral/direct.h"
#include "methods/bilateral/pixels-inl.h"
#include "methods/bilateral/vector_buffer.h"
#include "simd/lab-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
constexpr int kLanes = hn::MaxLanes(Floats());
constexpr bool kFewRegisters = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3;  ///< 16, not 32.

/// Floats from one plane to the next. It is a constant so that planes share an address register.
constexpr std::ptrdiff_t kPitch = kTileSpan + 48;

/// The planes of a row lie together, in this order: the guide's, the image's unless it is the
/// guide, the sums of weighted differences, the sum of weights, and each pixel's own weight.
struct Layout {
  int guides;
  int colours;
  bool plain;
  bool has_trust;
  bool sums_values = false;  ///< Rather than their differences from the pixel's own.
  int spares = 0;            ///< Planes after those, for the kernel's own use.

  constexpr int values() const { return plain ? 0 : guides; }
  constexpr int sums() const { return values() + colours; }
  constexpr int total() const { return sums() + colours; }
  constexpr int trust() const { return total() + 1; }
  constexpr int spare() const { return trust() + (has_trust ? 1 : 0); }
  constexpr std::ptrdiff_t stride() const { return (spare() + spares) * kPitch; }
};

/// The latest `rows` rows, in a ring.
struct Planes {
  Planes(const Layout& planes, const Rectangle& part, int reach, int block_width, int ring)
      : layout(planes),
        tile(part),
        radius(reach),
        left(round_up(radius, block_width)),
        rows(ring),
        storage(vector_buffer<float>(rows * layout.stride())) {}

  /// Where the tile's row y is in the ring.
  int slot(int y) const { return (y + radius) % rows; }
  /// Column 0 of the tile's row y, in the first plane.
  float* row(int y) const { return storage.get() + slot(y) * layout.stride() + left; }

  Layout layout;
  Rectangle tile;
  int radius;
  int left;
  int rows;
  VectorBuffer<float> storage;
};

/// A few rows of a few columns.
struct Block {
  float* row;  ///< Planes::row() of the first.
  int x;
  bool has_tile;  ///< It is not wholly in a margin.
};

template <int kPlanes>
HWY_INLINE void load_planes(const float* from, Vector (&vectors)[kPlanes]) {
#pragma GCC unroll 8
  for (int i = 0; i < kPlanes; ++i) vectors[i] = hn::LoadU(Floats(), from + i * kPitch);
}

template <int kPlanes>
HWY_INLINE void store_planes(const Vector (&vectors)[kPlanes], float* to) {
#pragma GCC unroll 8
  for (int i = 0; i < kPlanes; ++i) hn::StoreU(vectors[i], Floats(), to + i * kPitch);
}

/// Calls body(i) for each row of a block. A loop would be unrolled too late for the compiler to
/// keep arrays of rows in registers.
template <int kRows, class Body>
HWY_INLINE HWY_FLATTEN void for_each_row(const Body& body) {
  if constexpr (kRows > 0) {
    for_each_row<kRows - 1>(body);
    body(kRows - 1);
  }
}

/// Likewise for the rows whose bits are set.
template <int kRows, class Body>
HWY_INLINE HWY_FLATTEN void for_each_row(unsigned rows, const Body& body) {
  // Without branches between them, the rows' long chains of instructions overlap.
  if (rows == (1U << kRows) - 1) return for_each_row<kRows>(body);
  for_each_row<kRows>([&](int i) HWY_ATTR {
    if ((rows >> i & 1) != 0) body(i);
  });
}

template <class V>
HWY_INLINE Vector to_floats(V samples) {
  if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
    return samples;
  } else {
    return hn::ConvertTo(Floats(), hn::PromoteTo(Ints(), samples));
  }
}

using AnyChannelRows =
    std::tuple<ChannelRows<std::uint8_t>, ChannelRows<std::uint16_t>, ChannelRows<float>>;

/// Reads rows of a tile and its margins into planes.
class PlaneReader {
 public:
  PlaneReader(const Raster& raster, const Planes& planes)
      : raster_(raster),
        top_(planes.tile.y),
        count_(planes.left + planes.tile.width + planes.radius),
        reader_(raster, planes.tile.x - planes.left, count_) {}

  int count() const { return count_; }

  void read(int y, float* colours, float* alpha) {
    if (raster_.sample_bytes == 1) return read<std::uint8_t>(y, colours, alpha);
    if (raster_.sample_bytes == 2) return read<std::uint16_t>(y, colours, alpha);
    read<float>(y, colours, alpha);
  }

 private:
  template <class T>
  void read(int y, float* colours, float* alpha) {
    const hn::Rebind<T, Floats> d;
    const int count = count_;
    const T* samples =
        std::get<ChannelRows<T>>(rows_).split(reader_.row<T>(top_ + y), raster_.channels, count);
    for (int c = 0; c < raster_.channels; ++c, samples += kTileSpan) {
      float* to = c < raster_.colours() ? colours + c * kPitch : alpha;
      for (int x = 0; x < count; x += kLanes)
        hn::Store(to_floats(hn::LoadU(d, samples + x)), Floats(), to + x);
    }
  }

  AnyChannelRows rows_;
  const Raster& raster_;
  int top_;
  int count_;
  RowReader reader_;
};

/// x^2.4, for x from 1e-12 to 1e12.
HWY_INLINE Vector gamma_power(Vector x) {
  const Floats d;
  // A float's bits are nearly its logarithm, which gives x^-0.2 to 4%. Two third-order steps take
  // that to the precision of a float.
  const Vector bits = hn::ConvertTo(d, hn::BitCast(Ints(), x));
  Vector r = hn::BitCast(d, hn::ConvertInRangeTo(Ints(), hn::NegMulAdd(bits, hn::Set(d, 0.2F),
                                                                       hn::Set(d, 1.27797e9F))));
  for (int step = 0; step < 2; ++step) {
    const Vector square = hn::Mul(r, r);
    const Vector error = hn::NegMulAdd(hn::Mul(x, r), hn::Mul(square, square), hn::Set(d, 1));
    r = hn::MulAdd(hn::Mul(r, error), hn::MulAdd(error, hn::Set(d, 0.12F), hn::Set(d, 0.2F)), r);
  }
  const Vector root = hn::Mul(x, r);
  return hn::Mul(hn::Mul(root, root), root);
}

HWY_INLINE Vector srgb_to_linear(Vector v) {
  const Floats d;
  const Vector knee = hn::Set(d, 0.04045F);
  const Vector base = hn::MulAdd(hn::Clamp(v, knee, hn::Set(d, 1e12F)), hn::Set(d, 1 / 1.055F),
                                 hn::Set(d, 0.055F / 1.055F));
  return hn::IfThenElse(hn::Gt(v, knee), gamma_power(base), hn::Mul(v, hn::Set(d, 1 / 12.92F)));
}

/// A weighted mean that leaves grey exactly as it is.
HWY_INLINE Vector mix(const Vector (&rgb)[3], float red, float blue) {
  const Floats d;
  return hn::MulAdd(hn::Sub(rgb[0], rgb[1]), hn::Set(d, red),
                    hn::MulAdd(hn::Sub(rgb[2], rgb[1]), hn::Set(d, blue), rgb[1]));
}

/// From the guide's own planes to those of the job's space, which is not kRgb. Constant offsets
/// are left out, and what is not finite stays so.
inline void convert_colours(const DirectJob& job, const float* from, int count, float* to) {
  const Floats d;
  const auto white = static_cast<float>(job.settings.white);
  const std::ptrdiff_t pitch = job.images.guide.colours() == 3 ? kPitch : 0;
  const int planes = job.guide_planes();
  for (int x = 0; x < count; x += kLanes) {
    Vector v[3];
    for (int c = 0; c < 3; ++c) v[c] = hn::Load(d, from + c * pitch + x);
    Vector out[3];
    if (job.space == WeightSpace::kLab) {
      const Vector not_finite = hn::Mul(mix(v, 1, 1), hn::Zero(d));
      for (Vector& channel : v) channel = srgb_to_linear(hn::Mul(channel, hn::Set(d, 1 / white)));
      const auto [fx, fy, fz] = smalti::HWY_NAMESPACE::perceived_xyz(v[0], v[1], v[2]);
      out[0] = hn::MulAdd(fy, hn::Set(d, 1.16F * white), not_finite);
      out[1] = hn::Mul(hn::Sub(fx, fy), hn::Set(d, 5 * white));
      out[2] = hn::Mul(hn::Sub(fy, fz), hn::Set(d, 2 * white));
    } else {
      out[0] = mix(v, kRedInLuma, kBlueInLuma);
      out[1] = hn::Mul(hn::Sub(v[2], out[0]), hn::Set(d, 0.5F / (1 - kBlueInLuma)));
      out[2] = hn::Mul(hn::Sub(v[0], out[0]), hn::Set(d, 0.5F / (1 - kRedInLuma)));
    }
    for (int c = 0; c < planes; ++c) hn::Store(out[c], d, to + c * kPitch + x);
  }
}

/// The least and greatest of some vectors, and of 0.
class Extremes {
 public:
  Extremes() : low_(hn::Zero(Floats())), high_(low_) {}

  /// Multiplies planes by `factor`, and takes in what they held. Returns the way from the least so
  /// far to the greatest, or NaN if any of these samples is.
  HWY_NOINLINE double rescale(float* planes, int how_many, int count, float factor) {
    const Floats d;
    Vector low = low_;
    Vector high = high_;
    auto not_a_number = hn::MaskFalse(d);
    for (int plane = 0; plane < how_many; ++plane) {
      for (float* p = planes + plane * kPitch; p < planes + plane * kPitch + count; p += kLanes) {
        const Vector v = hn::Load(d, p);
        low = hn::Min(low, v);
        high = hn::Max(high, v);
        not_a_number = hn::Or(not_a_number, hn::IsNaN(v));
        hn::Store(hn::Mul(v, hn::Set(d, factor)), d, p);
      }
    }
    low_ = low;
    high_ = high;
    return hn::AllFalse(d, not_a_number) ? double{hn::ReduceMax(d, high)} - hn::ReduceMin(d, low)
                                         : NAN;
  }

 private:
  Vector low_;
  Vector high_;
};

/// Sets each pixel's own weight: its alpha, or 0 if anything about it is not finite, in which case
/// its samples become 0 too.
inline void set_trust(const Layout& layout, float* row, const float* alpha, int count) {
  const Floats d;
  for (int x = 0; x < count; x += kLanes) {
    const Vector trust = alpha == nullptr ? hn::Set(d, 1) : hn::Load(d, alpha + x);
    auto finite = hn::IsFinite(trust);
    for (int plane = 0; plane < layout.sums(); ++plane) {
      finite = hn::And(finite, hn::IsFinite(hn::Load(d, row + plane * kPitch + x)));
    }
    for (int plane = 0; plane < layout.sums(); ++plane) {
      float* p = row + plane * kPitch + x;
      hn::Store(hn::IfThenElseZero(finite, hn::Load(d, p)), d, p);
    }
    hn::Store(hn::IfThenElseZero(finite, trust), d, row + layout.trust() * kPitch + x);
  }
}

/// Adds to each pixel the mean of its differences, which are in units of 1 / `scale`.
class PlaneWriter {
 public:
  PlaneWriter(const Images& images, const Planes& planes, float centre_weight, float scale)
      : images_(images),
        planes_(planes),
        centre_weight_(centre_weight),
        scale_(scale),
        reader_(images.image, planes.tile.x, planes.tile.width) {}

  HWY_NOINLINE void write(int y) {
    with_sample_type(images_.image, [&]<class T>(T) {
      planes_.layout.colours == 1 ? write<1, T>(y) : write<3, T>(y);
    });
  }

 private:
  template <int kColours, class T>
  void write(int y) {
    const Floats df;
    const hn::Rebind<T, Floats> d;
    const Layout layout = planes_.layout;
    const Rectangle tile = planes_.tile;
    const int channels = images_.image.channels;
    // A float moves in two halves, since the step between two floats can be too large for one.
    const Vector unit = hn::Set(df, (hwy::IsFloat<T>() ? 0.5F : 1) / scale_);
    const Vector centre_weight = hn::Set(df, centre_weight_);
    auto& results = std::get<ChannelRows<T>>(rows_);
    const T* samples = results.split(reader_.row<T>(tile.y + y), channels, tile.width);
    const float* sums = planes_.row(y) + layout.sums() * kPitch;
    T* out = reinterpret_cast<T*>(images_.out.at(tile.x, tile.y + y));
    const bool direct = channels == 1 && tile.width % kLanes == 0;
    T* to = direct ? out : results[0];
    for (int x = 0; x < tile.width; x += kLanes) {
      const Vector others = hn::Load(df, sums + kColours * kPitch + x);
      const Vector trust =
          layout.has_trust ? hn::Load(df, sums + (kColours + 1) * kPitch + x) : hn::Set(df, 1);
      const Vector total = hn::MulAdd(trust, centre_weight, others);
      const auto moves = hn::Ge(hn::Min(trust, total), hn::Set(df, FLT_MIN));
      const Vector share = hn::IfThenElseZero(moves, hn::Div(hn::Set(df, 1), total));
      for (int c = 0; c < kColours; ++c) {
        const Vector own = to_floats(hn::LoadU(d, samples + c * kTileSpan + x));
        Vector sum = hn::Load(df, sums + c * kPitch + x);
        if (layout.sums_values) sum = hn::NegMulAdd(own, others, sum);
        const Vector step = hn::Mul(sum, share);
        const Vector moved = hn::MulAdd(step, unit, own);
        if constexpr (hwy::IsFloat<T>()) {
          hn::StoreU(hn::IfThenElse(moves, hn::MulAdd(step, unit, moved), own), d,
                     to + c * kTileSpan + x);
        } else {
          const auto rounded = hn::ConvertInRangeTo(Ints(), hn::Add(moved, hn::Set(df, 0.5F)));
          hn::StoreU(hn::DemoteTo(d, rounded), d, to + c * kTileSpan + x);
        }
      }
    }
    if (!direct) results.join(channels, tile.width, out);
  }

  AnyChannelRows rows_;
  const Images& images_;
  const Planes& planes_;
  float centre_weight_;
  float scale_;
  RowReader reader_;
};

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
