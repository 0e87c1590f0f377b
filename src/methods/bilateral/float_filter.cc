// The direct filter with sums in floats. A tile takes the fastest kernel that is right for it.
#include "methods/bilateral/tuning.h"
// The line above must stay first.
#include <algorithm>
#include <optional>

#include "methods/bilateral/direct.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/bilateral/float_filter.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/bilateral/float_pairs-inl.h"
#include "methods/bilateral/float_planes-inl.h"
#include "methods/bilateral/float_weights-inl.h"
#include "methods/bilateral/short_pairs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {
namespace {

/// Reads the image and the guide a row at a time, and clears the rest of the row.
class TileReader {
 public:
  TileReader(const DirectJob& job, const Planes& planes)
      : job_(job), planes_(planes), image_(job.images.image, planes) {
    if (!planes.layout.plain) guide_.emplace(job.images.guide, planes);
  }

  int count() const { return image_.count(); }
  /// Of the last row; null if the image has none.
  const float* alpha() const { return job_.images.image.has_alpha() ? alpha_ : nullptr; }

  /// Whether every pixel so far has had the same alpha, so that it changes nothing.
  bool is_opaque() const { return opaque_; }

  /// Returns the start of the row's left margin.
  float* read(int y) {
    const Layout& layout = planes_.layout;
    float* row = planes_.row(y) - planes_.left;
    if (guide_) {
      const bool converts = job_.space != WeightSpace::kRgb;
      guide_->read(y, converts ? colours_ : row, alpha_);
      if (converts) convert_colours(job_, colours_, count(), row);
    }
    image_.read(y, row + layout.values() * kPitch, alpha_);
    if (alpha() != nullptr && opaque_) {
      if (y == -planes_.radius) first_alpha_ = alpha_[0];
      opaque_ = first_alpha_ > 0 && std::isfinite(first_alpha_) &&
                std::count(alpha_, alpha_ + count(), first_alpha_) == count();
    }
    const int filled = round_up(count(), kLanes);
    for (int plane = 0; plane * kPitch < layout.stride(); ++plane) {
      for (int x = plane < layout.sums() ? filled : 0; x <= filled + kLanes; x += kLanes) {
        hn::Store(hn::Zero(Floats()), Floats(), row + plane * kPitch + x);
      }
    }
    return row;
  }

 private:
  HWY_ALIGN float colours_[3 * kPitch];
  HWY_ALIGN float alpha_[kPitch];
  const DirectJob& job_;
  const Planes& planes_;
  PlaneReader image_;
  std::optional<PlaneReader> guide_;
  float first_alpha_ = 0;
  bool opaque_ = true;
};

template <int kColours, bool kPlain>
TileFilter short_filter(const DirectJob& job, const ShortGaussian& gaussian) {
  using Kernel = ShortKernel<kColours, kPlain>;
  return [&job, gaussian, window = typename Kernel::Window(job.spatial, ShortGaussian::tap)](
             const Rectangle& tile) {
    const Planes planes(Kernel::kLayout, tile, job.spatial.radius(), Kernel::kWidth, Kernel::kRows);
    TileReader reader(job, planes);
    Kernel kernel(planes, window, gaussian);
    for (int y = -planes.radius; y < planes.rows - planes.radius; ++y) {
      reader.read(y);
      if (!reader.is_opaque()) return false;
      kernel.narrow_guide(y, reader.count());
    }
    kernel.add_pairs(job);
    write_tile(job, planes, ShortGaussian::kOne, 1);
    return true;
  };
}

/// Whether sums of such samples neither overflow, nor vanish, nor feel the least weight.
bool is_moderate(double width, double scale) {
  return width == 0 || (width * scale > 0x1p-40 && width * scale < 0x1p50);
}

template <int kDegree, int kGuides, int kColours, bool kPlain>
TileFilter gaussian_filter(const DirectJob& job) {
  using Kernel = PairKernel<GaussianWeigher<kDegree>, kGuides, kColours, kPlain>;
  typename Kernel::Window window(job.spatial, gaussian_tap);
  float largest_tap = 0;
  for (const auto& stop : window.stops)
    largest_tap = std::max(largest_tap, std::ranges::max(stop.taps));
  return [&job, window = std::move(window), largest_tap](const Rectangle& tile) {
    const auto scale = static_cast<float>(gaussian_scale(job.settings.sigma_range));
    const Planes planes(Kernel::kLayout, tile, job.spatial.radius(), kLanes, Kernel::kRows);
    TileReader reader(job, planes);
    Extremes guide;
    Extremes values;
    for (int y = -planes.radius; y < planes.rows - planes.radius; ++y) {
      float* row = reader.read(y);
      if (!reader.is_opaque()) return false;
      guide.rescale(row, kGuides, reader.count(), scale);
      if (!kPlain) values.rescale(row + kGuides * kPitch, kColours, reader.count(), 1);
    }
    if (!is_moderate(guide.width(), scale) || !is_moderate(values.width(), 1)) return false;
    // Only the shortest kernel gains enough from leaving out the bound.
    constexpr bool kShortest = kDegree == 3 && kColours == 1;
    if (kShortest &&
        std::pow(guide.width() * scale, 2) + largest_tap < kExponentBias + kLargestExponent - 1) {
      using Unbounded = PairKernel<GaussianWeigher<kDegree, !kShortest>, kGuides, kColours, kPlain>;
      Unbounded::add_pairs(planes, window, {}, job);
    } else {
      Kernel::add_pairs(planes, window, {}, job);
    }
    write_tile(job, planes, static_cast<float>(job.spatial(0, 0)), kPlain ? scale : 1);
    return true;
  };
}

template <int kGuides, int kColours>
void filter_generally(const DirectJob& job, const Rectangle& tile) {
  using Kernel = PairKernel<GeneralWeigher, kGuides, kColours, false>;
  const Planes planes(Kernel::kLayout, tile, job.spatial.radius(), kLanes, Kernel::kRows);
  TileReader reader(job, planes);
  Extremes values;
  const auto rescale_values = [&](int y, float factor) {
    values.rescale(planes.row(y) - planes.left + kGuides * kPitch, kColours, reader.count(),
                   factor);
  };
  for (int y = -planes.radius; y < planes.rows - planes.radius; ++y) {
    float* row = reader.read(y);
    set_trust(planes.layout, row, reader.alpha(), reader.count());
    rescale_values(y, 1);
  }
  // A window has under 2^18 pixels, and alpha is under 2^16.
  const float scale = values.width() > 0x1p90 ? 0x1p-36F : 1;
  for (int y = -planes.radius; scale != 1 && y < planes.rows - planes.radius; ++y) {
    rescale_values(y, scale);
  }
  Kernel::add_pairs(planes, typename Kernel::Window(job.spatial, GeneralWeigher::tap),
                    GeneralWeigher(job), job);
  const double own = job.settings.options.range_function ? job.range.weights[0] : 1;
  write_tile(job, planes, static_cast<float>(job.spatial(0, 0) * own), scale);
}

bool takes_gaussian_kernel(const DirectJob& job) {
  const BilateralOptions& options = job.settings.options;
  if (options.range_function || options.range != Falloff::kGaussian) return false;
  const SpatialWeights& f = job.spatial;
  for (int dy = -f.radius(); dy <= f.radius(); ++dy) {
    for (int dx = 0; dx <= f.radius(); ++dx) {
      if (f(dx, dy) != f(-dx, -dy)) return false;
    }
  }
  return f(0, 0) == 1;  // The least weight must be nothing beside the centre's.
}

template <int kGuides, int kColours>
TileFilter choose_gaussian_filter(const DirectJob& job) {
  if (!takes_gaussian_kernel(job)) return {};
  const bool plain = job.images.plain() && job.space == WeightSpace::kRgb;
  // With one channel, the float kernel is as short.
  if constexpr (kHasHalfFloats && kGuides == 3) {
    if (const std::optional<ShortGaussian> gaussian = ShortGaussian::fit(job)) {
      return plain ? short_filter<3, true>(job, *gaussian)
                   : short_filter<kColours, false>(job, *gaussian);
    }
  }
  if (!plain) return gaussian_filter<4, kGuides, kColours, false>(job);
  // Degree 3 could be off by more than a level of 16 bits.
  return job.images.image.sample_bytes == 2 ? gaussian_filter<4, kColours, kColours, true>(job)
                                            : gaussian_filter<3, kColours, kColours, true>(job);
}

template <int kGuides, int kColours>
TileFilter make_filter(const DirectJob& job) {
  return [&job, gaussian = choose_gaussian_filter<kGuides, kColours>(job)](const Rectangle& tile) {
    if (!gaussian || !gaussian(tile)) filter_generally<kGuides, kColours>(job, tile);
    return true;
  };
}

}  // namespace

TileFilter make_float_filter(const DirectJob& job) {
  const bool grey = job.images.image.colours() == 1;
  if (job.guide_planes() == 1) return grey ? make_filter<1, 1>(job) : make_filter<1, 3>(job);
  return grey ? make_filter<3, 1>(job) : make_filter<3, 3>(job);
}

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::bilateral_filter {

HWY_EXPORT(make_float_filter);

TileFilter float_filter(const DirectJob& job) {
  return HWY_DYNAMIC_DISPATCH(make_float_filter)(job);
}

}  // namespace smalti::bilateral_filter
#endif
