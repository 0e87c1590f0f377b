// The direct filter with sums in floats. A tile takes the fastest kernel that is right for it.
#include "methods/bilateral/tuning.h"
// The line above must stay first.
#include <algorithm>
#include <optional>
#include <type_traits>

#include "methods/bilateral/direct.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/bilateral/float_filter.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/bilateral/float_pairs-inl.h"
#include "methods/bilateral/float_planes-inl.h"
#include "methods/bilateral/float_weights-inl.h"
#include "methods/bilateral/short_pairs-inl.h"
#include "methods/bilateral/sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {
namespace {

template <int kColours, bool kPlain>
TileFilter short_filter(const DirectJob& job, const ShortGaussian& gaussian) {
  using Kernel = ShortKernel<kColours, kPlain>;
  return [&job, gaussian, window = typename Kernel::Window(job.spatial, ShortGaussian::tap)](
             const Rectangle& tile) {
    Sweep<Kernel> sweep(job, tile, window.stops, ShortGaussian::kOne, 1);
    Kernel kernel(sweep.planes(), window, gaussian);
    return sweep.run(
        [&](float* row) {
          kernel.narrow_guide(row, sweep.reader().count());
          return sweep.reader().is_opaque();
        },
        [&](const Block& block, auto stops) { kernel.add_block(block, stops); });
  };
}

/// Whether sums of such samples neither overflow, nor vanish, nor feel the least weight.
bool is_moderate(double width) { return width == 0 || (width > 0x1p-40 && width < 0x1p50); }

template <class Weigher, int kGuides, int kColours, bool kPlain>
TileFilter symmetric_filter(const DirectJob& job) {
  // Only the shortest kernel gains enough from leaving out the bound.
  constexpr bool kShortest = std::is_same_v<Weigher, GaussianWeigher<3>> && kColours == 1;
  using Kernel = PairKernel<Weigher, kGuides, kColours, kPlain>;
  using Unbounded =
      std::conditional_t<kShortest, PairKernel<GaussianWeigher<3, false>, 1, 1, true>, Kernel>;
  typename Kernel::Window window(job.spatial, exponent_tap);
  float room = kLargestExponent - 1;  // For the range's part of an exponent.
  for (const auto& stop : window.stops) {
    room = std::min(room, kExponentBias + kLargestExponent - 1 - std::ranges::max(stop.taps));
  }
  return [&job, window = std::move(window), room](const Rectangle& tile) {
    const auto scale = static_cast<float>(Weigher::scale(job.settings.sigma_range));
    Sweep<Kernel> sweep(job, tile, window.stops, 1, kPlain ? scale : 1);
    const int count = sweep.reader().count();
    Extremes guide;
    Extremes values;
    bool needs_bound = true;
    return sweep.run(
        [&](float* row) {
          const double width = guide.rescale(row, kGuides, count, scale) * scale;
          needs_bound = width * width >= room;
          return sweep.reader().is_opaque() && is_moderate(width) &&
                 (kPlain ||
                  is_moderate(values.rescale(row + kGuides * kPitch, kColours, count, 1)));
        },
        [&](const Block& block, auto stops) {
          needs_bound ? Kernel::add_block(block, stops, {})
                      : Unbounded::add_block(block, stops, {});
        });
  };
}

template <int kGuides, int kColours>
void filter_generally(const DirectJob& job, const Rectangle& tile) {
  using Kernel = PairKernel<GeneralWeigher, kGuides, kColours, false>;
  const typename Kernel::Window window(job.spatial, GeneralWeigher::tap);
  const GeneralWeigher weigher(job);
  const double own = job.settings.options.range_function ? job.range.weights[0] : 1;
  // A window has under 2^18 pixels, and alpha is under 2^16.
  for (const float scale : {1.0F, 0x1p-36F}) {
    Sweep<Kernel> sweep(job, tile, window.stops, static_cast<float>(job.spatial(0, 0) * own),
                        scale);
    const int count = sweep.reader().count();
    Extremes values;
    const bool done = sweep.run(
        [&](float* row) {
          set_trust(Kernel::kLayout, row, sweep.reader().alpha(), count);
          return values.rescale(row + kGuides * kPitch, kColours, count, scale) <= 0x1p90 ||
                 scale < 1;
        },
        [&](const Block& block, auto stops) { Kernel::add_block(block, stops, weigher); });
    if (done) return;
  }
}

bool takes_symmetric_kernel(const DirectJob& job) {
  if (job.settings.options.range_function) return false;
  const SpatialWeights& f = job.spatial;
  for (int dy = -f.radius(); dy <= f.radius(); ++dy) {
    for (int dx = 0; dx <= f.radius(); ++dx) {
      if (f(dx, dy) != f(-dx, -dy)) return false;
    }
  }
  return f(0, 0) == 1;  // The least weight must be nothing beside the centre's.
}

template <int kGuides, int kColours>
TileFilter choose_fast_filter(const DirectJob& job) {
  if (!takes_symmetric_kernel(job)) return {};
  const Falloff range = job.settings.options.range;
  if (range == Falloff::kExponential && kGuides == kColours) {
    return symmetric_filter<ExponentialWeigher, kColours, kColours, false>(job);
  }
  if (range != Falloff::kGaussian) return {};
  const bool plain = job.images.plain() && job.space == WeightSpace::kRgb;
  // With one channel, the float kernel is as short.
  if constexpr (kHasHalfFloats && kGuides == 3) {
    if (const std::optional<ShortGaussian> gaussian = ShortGaussian::fit(job)) {
      return plain ? short_filter<3, true>(job, *gaussian)
                   : short_filter<kColours, false>(job, *gaussian);
    }
  }
  if (!plain) return symmetric_filter<GaussianWeigher<4>, kGuides, kColours, false>(job);
  // Degree 3 could be off by more than a level of 16 bits.
  return job.images.image.sample_bytes == 2
             ? symmetric_filter<GaussianWeigher<4>, kColours, kColours, true>(job)
             : symmetric_filter<GaussianWeigher<3>, kColours, kColours, true>(job);
}

template <int kGuides, int kColours>
TileFilter make_filter(const DirectJob& job) {
  return [&job, fast = choose_fast_filter<kGuides, kColours>(job)](const Rectangle& tile) {
    if (!fast || !fast(tile)) filter_generally<kGuides, kColours>(job, tile);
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
