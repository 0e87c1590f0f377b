// The winning level of a small patch of pixels, from each one's weighted histogram.
//
// The lanes are a patch, whose windows share most of their samples. A sample has one level, so its
// weights for the whole patch go into the histograms with one vector addition. They need no
// exponential: |a - b| = a + b - 2 min(a, b), so exp(-k |a - b|) is the lesser of exp(2 k a) and
// exp(2 k b), times exp(-k a) exp(-k b).
#if defined(SMALTI_DEPTH_SEARCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_DEPTH_SEARCH_INL_H
#undef SMALTI_DEPTH_SEARCH_INL_H
#else
#define SMALTI_DEPTH_SEARCH_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "methods/depth/hypothesis.h"
#include "methods/depth/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::depth::HWY_NAMESPACE {

constexpr int kPatchWidth = std::min(kLanes, 4);
constexpr int kPatchHeight = kLanes / kPatchWidth;

class PatchSearch {
 public:
  static constexpr std::size_t scratch_bytes(int width, int height, int radius) {
    return Scratch::bytes(width, height, radius) +
           Scratch::bytes(((2 * radius + 4) * (2 * radius + 4) + 2 * kBins) * kMostLanes);
  }

  /// Both blocks are of the tile, with a margin of the radius. `depth` is in levels.
  PatchSearch(const HypothesisJob& job, const Rectangle& tile, Block<float> depth,
              Block<std::uint32_t> guide, Scratch& scratch)
      : job_(job),
        depth_(depth),
        guide_(guide),
        radius_(job.scales.radius),
        places_(scratch.block<std::uint32_t>(tile, radius_)),
        nearness_(scratch.take<float>((2 * radius_ + kPatchWidth) * (2 * radius_ + kPatchHeight) *
                                      kLanes)),
        bins_(scratch.take<float>(2 * kBins * kLanes) + kBinsBelow * kLanes) {
    std::fill_n(bins_ - kBinsBelow * kLanes, 2 * kBins * kLanes, 0.0F);
    for (int y = -radius_; y < tile.height + radius_; ++y) {
      for (int x = -round_up(radius_, kLanes); x < tile.width + radius_; x += kLanes) {
        const Floats level = load(depth.at(x, y));
        const Floats bin = hn::IfThenElse(hn::Gt(level, all(job.holes ? 0 : -1)), level + all(0.5F),
                                          all(kHoleBin));
        const Ints place = hn::ConvertTo(kInts, bin) * hn::Set(kInts, kLanes);
        hn::StoreU(hn::BitCast(kPixels, place), kPixels, places_.at(x, y));
      }
    }
    // About the middle of their ranges, three factors' product fits a float.
    const double ratio = std::exp(1.0 / (3 * job.scales.colour));
    double factor = std::pow(ratio, -255);
    for (float& entry : rising_)
      entry = static_cast<float>(std::exchange(factor, factor * ratio * ratio));
    factor = std::pow(ratio, 765 / 2.0);
    for (float& entry : falling_) entry = static_cast<float>(std::exchange(factor, factor / ratio));
    float* nearness = nearness_;
    for (int y = -radius_; y < kPatchHeight + radius_; ++y) {
      for (int x = -radius_; x < kPatchWidth + radius_; ++x) {
        for (int lane = 0; lane < kLanes; ++lane) {
          const int dx = x - lane % kPatchWidth;
          const int dy = y - lane / kPatchWidth;
          *nearness++ = std::max(std::abs(dx), std::abs(dy)) <= radius_
                            ? std::exp(job.scales.log_nearness(dx, dy))
                            : 0;
        }
      }
    }
  }

  /// For the patch at (x, y), whose windows' readings lie from level `low` to level `high`.
  Floats winners(int x, int y, int low, int high) {
    count(x, y, low, high);
    const Floats winner = best_level(low, high);
    return job_.whole ? winner : mean_near(x, y, winner);
  }

 private:
  // 257 levels, with empty bins for two truncations below them and one above.
  static constexpr int kBinsBelow = 2 * 257;
  static constexpr int kHoleBin = 2 * 257;  ///< It is never read.
  static constexpr int kBins = kBinsBelow + kHoleBin + 1;
  static constexpr int kWideRange = 128;

  /// Calls use(value, a, b, column % 2) for every sample of the patch's windows. Its weights are
  /// a * b.
  template <class T, class Use>
  HWY_INLINE void for_each_sample(int x, int y, Block<T> values, const Use& use) const {
    const auto factors = [this](const std::uint32_t* pixel) {
      const auto* rgb = reinterpret_cast<const std::uint8_t*>(pixel);
      const std::size_t r = rgb[0], g = rgb[1], b = rgb[2];
      return std::array{rising_[r], rising_[g], rising_[b], falling_[r + g + b]};
    };
    HWY_ALIGN float lanes[4][kLanes];
    for (int lane = 0; lane < kLanes; ++lane) {
      const auto own = factors(guide_.at(x + lane % kPatchWidth, y + lane / kPatchWidth));
      for (int i = 0; i < 4; ++i) lanes[i][lane] = own[i];
    }
    const Floats red = load(lanes[0]), green = load(lanes[1]), blue = load(lanes[2]),
                 rest = load(lanes[3]);
    const float* nearness = nearness_;
    const int radius = radius_;
    for (int v = y - radius; v < y + kPatchHeight + radius; ++v) {
      const T* row = values.at(x, v);
      const std::uint32_t* guide = guide_.at(x, v);
      for (int u = -radius; u < kPatchWidth + radius; u += 2) {
        for (int side = 0; side < 2; ++side, nearness += kLanes) {
          const auto [r, g, b, other] = factors(guide + u + side);
          const Floats lesser =
              hn::Min(red, all(r)) * hn::Min(green, all(g)) * hn::Min(blue, all(b));
          use(row[u + side], lesser * all(other), rest * load(nearness), side);
        }
      }
    }
  }

  HWY_NOINLINE void count(int x, int y, int low, int high) {
    // Neighbours often share a level, and an addition to a bin must wait for the one before. So
    // there are two sets of bins, unless adding those up would take longer than the waits.
    float* const even = bins_;
    float* const odd = high - low < kWideRange ? bins_ + kBins * kLanes : even;
    for_each_sample(x, y, places_, [&](std::uint32_t place, Floats a, Floats b, int side) HWY_ATTR {
      float* bin = (side == 0 ? even : odd) + place;
      store(hn::MulAdd(a, b, load(bin)), bin);
    });
    for (int i = low * kLanes; odd != even && i <= high * kLanes; i += kLanes) {
      store(load(even + i) + load(odd + i), even + i);
      store(all(0), odd + i);
    }
  }

  /// What level d saves on the truncated cost is the histogram convolved with max(0, T^2 - e^2).
  /// That kernel's second difference is -2 inside, and differs only at its two ends. It leaves the
  /// bins empty.
  HWY_NOINLINE Floats best_level(int low, int high) const {
    const int near = static_cast<int>(job_.scales.truncation);
    const float rim =
        job_.scales.truncation * job_.scales.truncation - static_cast<float>(near * near);
    const Floats at_end = all(static_cast<float>(2 * near - 1) - rim);
    const Floats past_end = all(rim);
    const std::ptrdiff_t reach = near * kLanes;
    Floats inside = all(0);
    Floats saving = all(0);
    Floats slope = all(0);  // From the level before.
    const auto bend_at = [&](const float* bin) HWY_ATTR {
      const Floats left = load(bin - reach);
      inside += load(bin + reach - kLanes) - left;
      const Floats ends =
          hn::MulAdd(past_end, load(bin - reach - kLanes) + load(bin + reach + kLanes),
                     at_end * (left + load(bin + reach)));
      return hn::MulAdd(inside, all(-2), ends);
    };
    float* bin = bins_ + (low - near - 1) * kLanes;
    for (; bin < bins_ + low * kLanes; bin += kLanes) {
      slope += bend_at(bin);
      saving += slope;
    }
    Floats best = all(-1);
    Floats best_slope = all(0);
    Floats best_bend = all(0);
    Floats winner = all(0);
    for (Floats level = all(static_cast<float>(low)); bin <= bins_ + high * kLanes;
         bin += kLanes, level += all(1)) {
      const Floats bend = bend_at(bin);
      store(all(0), bin - reach - kLanes);
      const auto better = hn::Gt(saving, best);
      best = hn::Max(best, saving);
      best_slope = hn::IfThenElse(better, slope, best_slope);
      best_bend = hn::IfThenElse(better, bend, best_bend);
      winner = hn::IfThenElse(better, level, winner);
      slope += bend;
      saving += slope;
    }
    std::fill(std::max(bin - reach - kLanes, bins_ + low * kLanes), bin, 0.0F);
    return winner +
           hn::Clamp(best_slope / hn::Max(hn::Neg(best_bend), all(1e-6F)), all(0), all(1)) -
           all(0.5F);
  }

  Floats mean_near(int x, int y, Floats winner) const {
    Floats total = all(1e-20F);
    Floats weighted = all(0);
    for_each_sample(x, y, depth_, [&](float level, Floats a, Floats b, int) HWY_ATTR {
      if (job_.holes && level == 0) return;
      const Floats apart = all(level) - winner;
      const Floats weight =
          hn::IfThenElseZero(hn::Le(hn::Abs(apart), all(job_.scales.truncation)), a * b);
      total += weight;
      weighted = hn::MulAdd(weight, apart, weighted);
    });
    return winner + weighted / total;
  }

  const HypothesisJob& job_;
  Block<float> depth_;
  Block<std::uint32_t> guide_;
  int radius_;
  Block<std::uint32_t> places_;  ///< Of each sample's bin.
  float* nearness_;              ///< A vector for each sample of a patch's windows.
  float rising_[256];            ///< exp(2 k a), by a channel's value.
  float falling_[766];           ///< exp(-k a), by the channels' sum.
  float* bins_;                  ///< A vector for each level.
};

}  // namespace smalti::depth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
