// Where no sample of a window is truncated, the cost is one parabola, and its lowest point is the
// weighted mean. Elsewhere the window's weighted histogram gives the cost of each level in turn.
#include "methods/depth/hypothesis.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/depth/hypothesis.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/depth/vectors-inl.h"
#include "simd/exp2-inl.h"

#ifndef SMALTI_DEPTH_HYPOTHESIS_ONCE
#define SMALTI_DEPTH_HYPOTHESIS_ONCE
namespace smalti::depth {
namespace {

constexpr int kTileWidth = 256;
constexpr int kTileHeight = 96;
// The scan reads up to two truncations below level 0, and one above level 256.
constexpr int kBinsBelow = 2 * 257;
constexpr int kBins = kBinsBelow + 2 * 258;

constexpr int tap_count(int radius) { return (2 * radius + 1) * (2 * radius + 1); }

}  // namespace
}  // namespace smalti::depth
#endif

HWY_BEFORE_NAMESPACE();
namespace smalti::depth::HWY_NAMESPACE {
namespace {

using smalti::HWY_NAMESPACE::fast_exp2;

class HypothesisTile {
 public:
  HypothesisTile(const HypothesisJob& job, const Rectangle& tile, Scratch& scratch)
      : job_(job),
        radius_(job.scales.radius),
        taps_(tap_count(radius_)),
        depth_(scratch.read<float>(job.depth, tile, radius_, 1 / job.level)),
        guide_(scratch.read<std::uint32_t>(job.guide, tile, radius_, Colours::kRgb)),
        offsets_(scratch.take<std::int32_t>(taps_)),
        nearness_(scratch.take<float>(taps_)),
        weights_(scratch.take<float>(taps_ * kLanes)),
        shares_(scratch.take<std::int32_t>(taps_ * kLanes)),
        places_(scratch.take<std::int32_t>(taps_ * kLanes)),
        histogram_(scratch.take<std::int32_t>(kBins * kLanes) + kBinsBelow * kLanes) {
    std::fill_n(histogram_ - kBinsBelow * kLanes, kBins * kLanes, 0);
    for (int y = -radius_, t = 0; y <= radius_; ++y) {
      for (int x = -radius_; x <= radius_; ++x, ++t) {
        offsets_[t] = static_cast<std::int32_t>(y * depth_.stride + x);
        nearness_[t] =
            -std::numbers::log2e_v<float> * std::hypot(1.0F * x, 1.0F * y) / job.scales.space;
      }
    }
  }

  template <bool kHoles>
  Floats filter(int x, int y) {
    const float* depth = depth_.at(x, y);
    const std::uint32_t* guide = guide_.at(x, y);
    const Floats centre = load(depth);
    const Pixels colour = load(guide);
    const Floats per_colour = all(-std::numbers::log2e_v<float> / (3 * job_.scales.colour));
    Floats total = all(0);
    Floats weighted = all(0);
    // Samples are not negative, so their bits compare as they do, and with a shorter delay.
    Ints low = hn::BitCast(kInts, centre);
    Ints high = low;
    const std::int32_t* HWY_RESTRICT offsets = offsets_;
    const float* HWY_RESTRICT nearness = nearness_;
    float* HWY_RESTRICT weights = weights_;
    for (int t = 0, taps = taps_; t < taps; ++t) {
      const Floats distance = rgb_distance(load(guide + offsets[t]), colour);
      Floats weight = fast_exp2(hn::MulAdd(distance, per_colour, all(nearness[t])));
      Floats sample = load(depth + offsets[t]);
      if constexpr (kHoles) {
        const auto valid = hn::Gt(sample, all(0));
        weight = hn::IfThenElseZero(valid, weight);
        sample = hn::IfThenElse(valid, sample, centre);
      }
      store(weight, weights + t * kLanes);
      total += weight;
      weighted = hn::MulAdd(weight, sample - centre, weighted);
      low = hn::Min(low, hn::BitCast(kInts, sample));
      high = hn::Max(high, hn::BitCast(kInts, sample));
    }
    const Floats mean = kHoles
                            ? hn::IfThenElseZero(hn::Gt(centre, all(0)), centre + weighted / total)
                            : centre + weighted / total;
    const Floats lowest = hn::BitCast(kFloats, low);
    const Floats highest = hn::BitCast(kFloats, high);
    // The parabola also looks at a level on each side of the winner.
    auto truncated = hn::Gt(highest - lowest, all(job_.scales.truncation - 1));
    if constexpr (kHoles) truncated = hn::And(truncated, hn::Gt(centre, all(0)));
    if (hn::AllFalse(kFloats, truncated)) return mean;

    const int first =
        static_cast<int>(hn::ReduceMin(kFloats, hn::IfThenElse(truncated, lowest, all(256))));
    const int last =
        static_cast<int>(std::ceil(hn::ReduceMax(kFloats, hn::IfThenElseZero(truncated, highest))));
    count(depth, total, truncated);
    const Floats winner = scan(first, last);
    std::fill(histogram_ + first * kLanes, histogram_ + (last + 1) * kLanes, 0);
    return hn::IfThenElse(truncated, job_.whole ? winner : mean_near(depth, winner), mean);
  }

 private:
  /// Fills the histograms of the chosen lanes. Weights become integers, as large as lets scan()
  /// keep exact sums.
  void count(const float* depth, Floats total, hn::Mask<FloatTag> chosen) {
    const float reach = job_.scales.truncation + 2;
    const Floats scale = all(0x1p30F / (reach * reach)) / total;
    const int taps = taps_;
    std::int32_t* HWY_RESTRICT shares = shares_;
    std::int32_t* HWY_RESTRICT places = places_;
    std::int32_t* HWY_RESTRICT histogram = histogram_;
    for (int t = 0; t < taps; ++t) {
      const Ints level = hn::NearestInt(load(depth + offsets_[t]));
      hn::Store(hn::NearestInt(load(weights_ + t * kLanes) * scale), kInts, shares + t * kLanes);
      hn::Store(level * hn::Set(kInts, kLanes) + hn::Iota(kInts, 0), kInts, places + t * kLanes);
    }
    HWY_ALIGN std::int32_t lanes[kLanes];
    const int count = static_cast<int>(
        hn::CompressStore(hn::Iota(kInts, 0), hn::RebindMask(kInts, chosen), kInts, lanes));
    for (int i = 0; i < count; ++i) {
      HWY_UNROLL(3)
      for (int at = lanes[i]; at < taps * kLanes; at += kLanes) histogram[places[at]] += shares[at];
    }
  }

  /// The level from `first` to `last` with the least cost, and the parabola's fraction. What a
  /// level saves on the truncated cost follows from the moments of the bins near it.
  Floats scan(int first, int last) const {
    const int near = static_cast<int>(job_.scales.truncation);
    const Floats ceiling = all(job_.scales.truncation * job_.scales.truncation);
    Ints sum = hn::Zero(kInts);
    Ints moment = sum;
    Ints square = sum;
    int level = first - near - 2;
    const auto step = [&]() HWY_ATTR {
      ++level;
      const Ints gone = hn::Load(kInts, histogram_ + (level - near - 1) * kLanes);
      const Ints come = hn::Load(kInts, histogram_ + (level + near) * kLanes);
      const Ints gone_moment = gone * hn::Set(kInts, near + 1);
      const Ints come_moment = come * hn::Set(kInts, near);
      square += sum - moment - moment +
                (come_moment * hn::Set(kInts, near) - gone_moment * hn::Set(kInts, near + 1));
      moment += gone_moment + come_moment - sum;
      sum += come - gone;
      return hn::MulSub(ceiling, hn::ConvertTo(kFloats, sum), hn::ConvertTo(kFloats, square));
    };
    while (level < first - 2) step();
    Floats before = step();
    Floats here = step();
    Floats best = all(-1);
    Floats best_before = best;
    Floats best_after = best;
    Floats winner = all(0);
    while (level <= last) {
      const Floats candidate = all(static_cast<float>(level));
      const Floats after = step();
      const auto better = hn::Gt(here, best);
      best = hn::Max(best, here);
      best_before = hn::IfThenElse(better, before, best_before);
      best_after = hn::IfThenElse(better, after, best_after);
      winner = hn::IfThenElse(better, candidate, winner);
      before = here;
      here = after;
    }
    const Floats bend = hn::Max((best - best_before) + (best - best_after), all(1));
    return winner + all(0.5F) * (best_after - best_before) / bend;
  }

  Floats mean_near(const float* depth, Floats winner) const {
    Floats total = all(1e-30F);
    Floats weighted = all(0);
    for (int t = 0; t < taps_; ++t) {
      const Floats apart = load(depth + offsets_[t]) - winner;
      const auto near = hn::Le(hn::Abs(apart), all(job_.scales.truncation));
      const Floats weight = hn::IfThenElseZero(near, load(weights_ + t * kLanes));
      total += weight;
      weighted = hn::MulAdd(weight, apart, weighted);
    }
    return winner + weighted / total;
  }

  const HypothesisJob& job_;
  int radius_;
  int taps_;
  Block<float> depth_;
  Block<std::uint32_t> guide_;
  std::int32_t* offsets_;
  float* nearness_;
  float* weights_;
  std::int32_t* shares_;
  std::int32_t* places_;
  std::int32_t* histogram_;  ///< One vector a level.
};

}  // namespace

void hypothesis_tile(const HypothesisJob& job, const Rectangle& tile, Scratch scratch,
                     const Target& out) {
  HypothesisTile filter(job, tile, scratch);
  HWY_ALIGN float row[kTileWidth];
  for (int y = 0; y < tile.height; ++y) {
    for (int x = 0; x < tile.width; x += kLanes) {
      store(job.holes ? filter.filter<true>(x, y) : filter.filter<false>(x, y), row + x);
    }
    write_row(out, tile.x, tile.y + y, tile.width, job.level, row);
  }
}

}  // namespace smalti::depth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::depth {

HWY_EXPORT(hypothesis_tile);

std::size_t hypothesis_scratch(int radius) {
  const int taps = tap_count(radius);
  return 2 * Scratch::bytes(kTileWidth, kTileHeight, radius) + 2 * Scratch::bytes(taps) +
         Scratch::bytes((3 * taps + kBins) * kMostLanes);
}

void filter_hypotheses(const HypothesisJob& job, const Target& out, Workers& workers) {
  workers.for_each_tile({job.guide.width, job.guide.height, kTileWidth, kTileHeight,
                         hypothesis_scratch(job.scales.radius)},
                        [&](const Rectangle& tile, Scratch scratch) {
                          HWY_DYNAMIC_DISPATCH(hypothesis_tile)(job, tile, scratch, out);
                        });
}

}  // namespace smalti::depth
#endif
