// The direct filter in floats. A tile takes the Gaussian kernel if it can, and else the general
// one.
#include <algorithm>
#include <optional>

#include "methods/bilateral/direct.h"

#ifndef GREY_ROWS
#define GREY_ROWS 4
#define COLOUR_ROWS 3
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/bilateral/float_filter.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/bilateral/float_pairs-inl.h"
#include "methods/bilateral/float_planes-inl.h"
#include "methods/bilateral/float_weights-inl.h"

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
    const int filled = round_up(count(), kLanes);
    for (int plane = 0; plane * kPitch < layout.stride(); ++plane) {
      for (int x = plane < layout.sums() ? filled : 0; x <= filled; x += kLanes) {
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
};

/// Whether sums of such samples neither overflow, nor vanish, nor feel the least weight.
bool is_moderate(float largest, double scale) {
  return largest == 0 || (largest * scale > 0x1p-40 && largest * scale < 0x1p50);
}

template <int kDegree, int kGuides, int kColours, bool kPlain>
TileFilter gaussian_filter(const DirectJob& job) {
  using Weigher = GaussianWeigher<kDegree>;
  using Kernel = PairKernel<Weigher, kGuides, kColours, kPlain>;
  return [&job, window = HalfWindow<Weigher>(job.spatial)](const Rectangle& tile) {
    const auto scale = static_cast<float>(Weigher::guide_scale(job.settings.sigma_range));
    const Planes planes(Kernel::kLayout, tile, job.spatial.radius(), Kernel::kRows);
    TileReader reader(job, planes);
    float opaque = 0;
    for (int y = -planes.radius; y < planes.rows - planes.radius; ++y) {
      float* row = reader.read(y);
      const int count = reader.count();
      if (!is_moderate(rescale(row, kGuides, count, scale), scale)) return false;
      if (!kPlain && !is_moderate(rescale(row + kGuides * kPitch, kColours, count, 1), 1)) {
        return false;
      }
      if (const float* alpha = reader.alpha()) {
        if (opaque == 0) opaque = alpha[0];
        if (!(opaque > 0 && std::isfinite(opaque))) return false;
        if (std::count(alpha, alpha + count, opaque) < count) return false;
      }
    }
    Kernel::add_pairs(planes, window, Weigher(), job.context);
    write_tile(job, planes, static_cast<float>(job.spatial(0, 0)), kPlain ? scale : 1);
    return true;
  };
}

template <int kGuides, int kColours>
void filter_generally(const DirectJob& job, const Rectangle& tile) {
  using Kernel = PairKernel<GeneralWeigher, kGuides, kColours, false>;
  const Planes planes(Kernel::kLayout, tile, job.spatial.radius(), Kernel::kRows);
  TileReader reader(job, planes);
  const auto rescale_values = [&](int y, float factor) {
    float* values = planes.row(y) - planes.left + kGuides * kPitch;
    return rescale(values, kColours, reader.count(), factor);
  };
  float largest = 0;
  for (int y = -planes.radius; y < planes.rows - planes.radius; ++y) {
    float* row = reader.read(y);
    set_trust(planes.layout, row, reader.alpha(), reader.count());
    largest = std::max(largest, rescale_values(y, 1));
  }
  // A window has under 2^18 pixels, and alpha is under 2^16.
  const float scale = largest > 0x1p90F ? 0x1p-36F : 1;
  for (int y = -planes.radius; scale != 1 && y < planes.rows - planes.radius; ++y) {
    rescale_values(y, scale);
  }
  Kernel::add_pairs(planes, HalfWindow<GeneralWeigher>(job.spatial), GeneralWeigher(job),
                    job.context);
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
  return f(0, 0) > 0;  // The least weight must be nothing beside the centre's.
}

template <int kGuides, int kColours>
TileFilter make_filter(const DirectJob& job) {
  TileFilter gaussian;
  if (takes_gaussian_kernel(job)) {
    const bool plain = job.images.plain() && job.space == WeightSpace::kRgb;
    if (!plain) {
      gaussian = gaussian_filter<4, kGuides, kColours, false>(job);
    } else if (job.images.image.sample_bytes == 1) {
      gaussian = gaussian_filter<3, kColours, kColours, true>(job);
    } else {
      gaussian = gaussian_filter<4, kColours, kColours, true>(job);
    }
  }
  return [&job, gaussian](const Rectangle& tile) {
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
