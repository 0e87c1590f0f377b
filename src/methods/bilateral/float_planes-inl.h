// A tile and its margins as planes of floats, and the way in and out of them.
#if defined(SMALTI_BILATERAL_FLOAT_PLANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_BILATERAL_FLOAT_PLANES_INL_H
#undef SMALTI_BILATERAL_FLOAT_PLANES_INL_H
#else
#define SMALTI_BILATERAL_FLOAT_PLANES_INL_H
#endif

#include <hwy/aligned_allocator.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "methods/bilateral/colour.h"
#include "methods/bilateral/direct.h"
#include "methods/bilateral/pixels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
constexpr int kLanes = hn::MaxLanes(Floats());

/// Floats from one plane to the next. It is a constant so that planes share an address register.
constexpr std::ptrdiff_t kPitch = kTileSpan + 48;

constexpr int round_up(int value, int step) { return (value + step - 1) / step * step; }

/// The planes of a row lie together, in this order: the guide's, the image's unless it is the
/// guide, the sums of weighted differences, the sum of weights, and each pixel's own weight.
struct Layout {
  int guides;
  int colours;
  bool plain;
  bool has_trust;

  constexpr int values() const { return plain ? 0 : guides; }
  constexpr int sums() const { return values() + colours; }
  constexpr int total() const { return sums() + colours; }
  constexpr int trust() const { return total() + 1; }
  constexpr std::ptrdiff_t stride() const { return (trust() + (has_trust ? 1 : 0)) * kPitch; }
};

struct Planes {
  /// There are whole blocks of `block` rows, starting `radius` rows above the tile.
  Planes(const Layout& planes, const Rectangle& part, int reach, int block)
      : layout(planes),
        tile(part),
        radius(reach),
        left(round_up(radius, kLanes)),
        rows(round_up(tile.height + 2 * radius, block)),
        storage(hwy::AllocateAligned<float>(rows * layout.stride())) {
    if (!storage) throw std::bad_alloc();
  }

  /// Column 0 of the tile's row y, in the first plane.
  float* row(int y) const { return storage.get() + (y + radius) * layout.stride() + left; }

  Layout layout;
  Rectangle tile;
  int radius;
  int left;
  int rows;
  hwy::AlignedFreeUniquePtr<float[]> storage;
};

template <class V>
HWY_INLINE Vector to_floats(V samples) {
  if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
    return samples;
  } else {
    return hn::ConvertTo(Floats(), hn::PromoteTo(Ints(), samples));
  }
}

/// Writes `count` pixels, rounded up to whole vectors, to `colours` planes, and to `alpha` if they
/// have one.
template <int kColours, class T>
void spread_pixels(const T* pixels, int channels, int count, float* colours, float* alpha) {
  const hn::Rebind<T, Floats> d;
  for (int x = 0; x < count; x += kLanes) {
    const auto p = load_pixels<kColours>(d, channels > kColours, pixels + x * channels);
    for (int c = 0; c < kColours; ++c) {
      hn::Store(to_floats(p.colour[c]), Floats(), colours + c * kPitch + x);
    }
    if (channels > kColours) hn::Store(to_floats(p.alpha), Floats(), alpha + x);
  }
}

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
    const auto spread = raster_.colours() == 1 ? spread_pixels<1, T> : spread_pixels<3, T>;
    spread(reader_.row<T>(top_ + y), raster_.channels, count_, colours, alpha);
  }

  const Raster& raster_;
  int top_;
  int count_;
  RowReader reader_;
};

/// Requires x in the range of normal floats.
HWY_INLINE Vector power(Vector x, float exponent) {
  const Floats d;
  return hn::Exp(d, hn::Mul(hn::Log(d, x), hn::Set(d, exponent)));
}

inline Vector srgb_to_linear(Vector v) {
  const Floats d;
  const Vector knee = hn::Set(d, 0.04045F);
  const Vector base = hn::MulAdd(hn::Clamp(v, knee, hn::Set(d, 1e12F)), hn::Set(d, 1 / 1.055F),
                                 hn::Set(d, 0.055F / 1.055F));
  return hn::IfThenElse(hn::Gt(v, knee), power(base, 2.4F), hn::Mul(v, hn::Set(d, 1 / 12.92F)));
}

inline Vector lab_curve(Vector t) {
  const Floats d;
  const Vector knee = hn::Set(d, 216.0F / 24389);
  return hn::IfThenElse(hn::Gt(t, knee), power(hn::Max(t, knee), 1.0F / 3),
                        hn::MulAdd(t, hn::Set(d, 841.0F / 108), hn::Set(d, 4.0F / 29)));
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
  const int colours = job.images.guide.colours();
  const int planes = job.guide_planes();
  for (int x = 0; x < count; x += kLanes) {
    Vector v[3];
    for (int c = 0; c < 3; ++c) v[c] = hn::Load(d, from + c % colours * kPitch + x);
    Vector out[3];
    if (job.space == WeightSpace::kLab) {
      const Vector not_finite = hn::Mul(mix(v, 1, 1), hn::Zero(d));
      for (Vector& channel : v) channel = srgb_to_linear(hn::Mul(channel, hn::Set(d, 1 / white)));
      // XYZ over those of D65.
      const Vector fx = lab_curve(mix(v, 0.4339499F, 0.1898403F));
      const Vector fy = lab_curve(mix(v, 0.2126729F, 0.0721750F));
      const Vector fz = lab_curve(mix(v, 0.0177566F, 0.8727755F));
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

/// Multiplies planes by `factor`, and returns their largest magnitude before, which is NaN if any
/// is.
inline float rescale(float* planes, int how_many, int count, float factor) {
  const Floats d;
  auto largest = hn::Zero(Ints());
  for (int plane = 0; plane < how_many; ++plane) {
    for (float* p = planes + plane * kPitch; p < planes + plane * kPitch + count; p += kLanes) {
      const Vector v = hn::Load(d, p);
      largest = hn::Max(largest, hn::BitCast(Ints(), hn::Abs(v)));
      hn::Store(hn::Mul(v, hn::Set(d, factor)), d, p);
    }
  }
  return hwy::BitCastScalar<float>(hn::ReduceMax(Ints(), largest));
}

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
template <int kColours, class T>
void write_pixels(const DirectJob& job, const Planes& planes, float centre_weight, float scale) {
  const Floats df;
  const hn::Rebind<T, Floats> d;
  const Layout layout = planes.layout;
  const Rectangle tile = planes.tile;
  const int channels = job.images.image.channels;
  const Vector half_unit = hn::Set(df, 0.5F / scale);
  RowReader reader(job.images.image, tile.x, tile.width);
  for (int y = 0; y < tile.height; ++y) {
    T* pixels = reader.row<T>(tile.y + y);
    const float* row = planes.row(y);
    for (int x = 0; x < tile.width; x += kLanes) {
      const Vector trust =
          layout.has_trust ? hn::Load(df, row + layout.trust() * kPitch + x) : hn::Set(df, 1);
      const Vector total = hn::MulAdd(trust, hn::Set(df, centre_weight),
                                      hn::Load(df, row + layout.total() * kPitch + x));
      const auto moves = hn::Gt(hn::Min(trust, total), hn::Zero(df));
      const Vector share = hn::IfThenElseZero(moves, hn::Div(hn::Set(df, 1), total));
      auto p = load_pixels<kColours>(d, channels > kColours, pixels + x * channels);
      for (int c = 0; c < kColours; ++c) {
        // In halves, since the step between two floats can be too large for one.
        const Vector sum = hn::Load(df, row + (layout.sums() + c) * kPitch + x);
        const Vector half = hn::Mul(hn::Mul(sum, share), half_unit);
        const Vector result = hn::Add(hn::Add(to_floats(p.colour[c]), half), half);
        if constexpr (hwy::IsFloat<T>()) {
          p.colour[c] = hn::IfThenElse(moves, result, p.colour[c]);
        } else {
          p.colour[c] = hn::DemoteTo(d, hn::NearestInt(result));
        }
      }
      store_pixels(p, d, channels > kColours, pixels + x * channels);
    }
    std::memcpy(job.images.out.at(tile.x, tile.y + y), pixels, sizeof(T) * tile.width * channels);
  }
}

inline void write_tile(const DirectJob& job, const Planes& planes, float centre_weight,
                       float scale) {
  with_sample_type(job.images.image, [&]<class T>(T) {
    const auto write = planes.layout.colours == 1 ? write_pixels<1, T> : write_pixels<3, T>;
    write(job, planes, centre_weight, scale);
  });
}

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
