// Where no sample of a window is truncated, the cost is one parabola, and its lowest point is the
// weighted mean. Only the other pixels need a search.
#include "methods/depth/hypothesis.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/depth/hypothesis.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/depth/search-inl.h"
#include "methods/depth/vectors-inl.h"
#include "simd/exp2-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::depth::HWY_NAMESPACE {
namespace {

using smalti::HWY_NAMESPACE::fast_exp2;

constexpr float kLog2E = std::numbers::log2e_v<float>;
constexpr int kTileWidth = 512;
constexpr int kTileHeight = 96;
/// Of every row of scratch. An odd number of cache lines keeps rows out of each other's sets.
constexpr int kRowStride = kTileWidth + 3 * kMostLanes;

constexpr int later_taps(int radius) { return 2 * radius * (radius + 1); }

class HypothesisTile {
 public:
  HypothesisTile(const HypothesisJob& job, const Rectangle& tile, Scratch& scratch)
      : job_(job),
        width_(round_up(tile.width, kLanes)),
        radius_(job.scales.radius),
        per_colour_(job.scales.octaves_per_colour()),
        depth_(scratch.read<float>(job.depth, padded(tile), radius_, 1 / job.level)),
        guide_(scratch.read<std::uint32_t>(job.guide, padded(tile), radius_, Colours::kRgb)),
        weight_rows_(scratch.take<float>(later_taps(radius_) * (radius_ + 1) * kRowStride)),
        search_(job, padded(tile), depth_, guide_, scratch) {
    for_each_later_tap([&](int t, int dx, int dy) HWY_ATTR {
      nearness_[t] = kLog2E * job.scales.log_nearness(dx, dy);
      for (int y = -dy; y < 0; ++y) weigh(t, dx, dy, y);
    });
  }

  /// Filters kPatchHeight rows from y. They must come in order, from 0.
  void filter(int y) {
    for (int j = 0; j < kPatchHeight; ++j) {
      average(y + j, result_[j]);
      find_doubts(y + j, result_[j], j == 0);
    }
    for (int x = 0; x < width_; x += kPatchWidth) {
      if (*std::max_element(doubt_ + x, doubt_ + x + kPatchWidth) == 0) continue;
      const float low = *std::min_element(low_ + x, low_ + x + kPatchWidth);
      const float high = *std::max_element(high_ + x, high_ + x + kPatchWidth);
      HWY_ALIGN float winners[kLanes];
      store(search_.winners(x, y, static_cast<int>(low), static_cast<int>(std::ceil(high))),
            winners);
      for (int j = 0; j < kPatchHeight; ++j) {
        for (int i = 0; i < kPatchWidth; ++i) {
          if (result_[j][x + i] < 0) result_[j][x + i] = winners[j * kPatchWidth + i];
        }
      }
    }
  }

  /// One of those rows, in levels.
  const float* result(int row) const { return result_[row]; }

 private:
  Rectangle padded(const Rectangle& tile) const {
    return {tile.x, tile.y, width_, round_up(tile.height, kPatchHeight)};
  }

  /// p weighs as much for q as q for p. So only the taps after the centre are weighed, and the
  /// weights of those before it are found in earlier rows. This is tap t after it, at dy.
  float* weight_row(int t, int dy, int y) const {
    return weight_rows_ + (t * (radius_ + 1) + (y + dy) % (dy + 1)) * kRowStride + kMostLanes;
  }

  template <class Use>
  void for_each_later_tap(const Use& use) const {
    for (int dy = 0, t = 0; dy <= radius_; ++dy) {
      for (int dx = dy == 0 ? 1 : -radius_; dx <= radius_; ++dx) use(t++, dx, dy);
    }
  }

  HWY_NOINLINE const float* weigh(int t, int dx, int dy, int y) {
    float* weights = weight_row(t, dy, y);
    const std::uint32_t* here = guide_.at(0, y);
    const std::uint32_t* there = guide_.at(dx, y + dy);
    const Floats per_colour = all(per_colour_);
    const Floats nearness = all(nearness_[t]);
    // Columns beside the tile may have this tap inside it.
    const int begin = -round_up(std::max(dx, 0), kLanes);
    const int end = width_ + std::max(-dx, 0);
    for (int x = begin; x < end; x += kLanes) {
      const Floats distance = rgb_distance(load(here + x), load(there + x));
      store(fast_exp2(hn::MulAdd(distance, per_colour, nearness)), weights + x);
    }
    for (int x = begin; job_.holes && x < end; x += kLanes) {
      const Floats least = hn::Min(load(depth_.at(x, y)), load(depth_.at(x + dx, y + dy)));
      store(hn::IfThenElseZero(hn::Gt(least, all(0)), load(weights + x)), weights + x);
    }
    return weights;
  }

  HWY_NOINLINE void average(int y, float* means) {
    const int width = width_;
    HWY_ALIGN float totals[kTileWidth];
    std::fill_n(totals, width, 1.0F);
    std::copy_n(depth_.at(0, y), width, means);
    for_each_later_tap([&](int t, int dx, int dy) HWY_ATTR {
      const float* ahead_weights = weigh(t, dx, dy, y);
      const float* behind_weights = weight_row(t, dy, y - dy) - dx;
      const float* ahead = depth_.at(dx, y + dy);
      const float* behind = depth_.at(-dx, y - dy);
      for (int x = 0; x < width; x += kLanes) {
        const Floats a = load(ahead_weights + x);
        const Floats b = load(behind_weights + x);
        store(load(totals + x) + (a + b), totals + x);
        store(hn::MulAdd(a, load(ahead + x), hn::MulAdd(b, load(behind + x), load(means + x))),
              means + x);
      }
    });
    for (int x = 0; x < width; x += kLanes) store(load(means + x) / load(totals + x), means + x);
  }

  /// Puts -1 for each mean that may not win and marks its column. Widens each column's range of
  /// levels by this row's windows.
  void find_doubts(int y, float* means, bool first) {
    const Floats no_reading = all(job_.holes ? 0 : -1);
    float lows[kRowStride];
    float highs[kRowStride];
    for (int x = 0; x < width_ + 2 * radius_; x += kLanes) {
      Floats low = all(256);
      Floats high = all(0);
      for (int dy = -radius_; dy <= radius_; ++dy) {
        const Floats sample = load(depth_.at(x - radius_, y + dy));
        low = hn::Min(low, hn::IfThenElse(hn::Gt(sample, no_reading), sample, all(256)));
        high = hn::Max(high, sample);
      }
      store(low, lows + x);
      store(high, highs + x);
    }
    for (int x = 0; x < width_; x += kLanes) {
      Floats low = load(lows + x);
      Floats high = load(highs + x);
      for (int i = 1; i <= 2 * radius_; ++i) {
        low = hn::Min(low, load(lows + x + i));
        high = hn::Max(high, load(highs + x + i));
      }
      // The mean wins if the furthest sample's square plus the variance is under the ceiling, and
      // the variance is at most below * above. The margin is for rounding, and for the parabola.
      const Floats below = load(means + x) - low;
      const Floats above = high - load(means + x);
      const Floats furthest = hn::Max(below, above) + all(1.5F);
      const Floats ceiling = all(job_.scales.truncation * job_.scales.truncation);
      const auto doubt = hn::And(hn::Gt(hn::MulAdd(furthest, furthest, below * above), ceiling),
                                 hn::Gt(load(depth_.at(x, y)), no_reading));
      store(hn::IfThenElse(doubt, all(-1), load(means + x)), means + x);
      store(first ? low : hn::Min(low, load(low_ + x)), low_ + x);
      store(first ? high : hn::Max(high, load(high_ + x)), high_ + x);
      store(hn::IfThenElse(doubt, all(1), first ? all(0) : load(doubt_ + x)), doubt_ + x);
    }
  }

  const HypothesisJob& job_;
  int width_;
  int radius_;
  float per_colour_;
  Block<float> depth_;
  Block<std::uint32_t> guide_;
  float* weight_rows_;
  PatchSearch search_;
  float nearness_[later_taps(kLargestRadius)];
  HWY_ALIGN float low_[kTileWidth];
  HWY_ALIGN float high_[kTileWidth];
  HWY_ALIGN float doubt_[kTileWidth];
  HWY_ALIGN float result_[kPatchHeight][kTileWidth];
};

}  // namespace

Tiling hypothesis_tiles(int width, int height, int radius) {
  return {width, height, kTileWidth, kTileHeight,
          2 * Scratch::bytes(kTileWidth, kTileHeight, radius) +
              PatchSearch::scratch_bytes(kTileWidth, kTileHeight, radius) +
              Scratch::bytes(later_taps(radius) * (radius + 1) * kRowStride)};
}

void hypothesis_tile(const HypothesisJob& job, const Rectangle& tile, Scratch scratch,
                     const Target& out) {
  HypothesisTile rows(job, tile, scratch);
  for (int y = 0; y < tile.height; ++y) {
    if (y % kPatchHeight == 0) rows.filter(y);
    write_row(out, tile.x, tile.y + y, tile.width, job.level, rows.result(y % kPatchHeight));
  }
}

}  // namespace smalti::depth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::depth {

HWY_EXPORT(hypothesis_tile);
HWY_EXPORT(hypothesis_tiles);

std::size_t hypothesis_scratch(int radius) {
  return HWY_DYNAMIC_DISPATCH(hypothesis_tiles)(1, 1, radius).scratch_bytes;
}

void filter_hypotheses(const HypothesisJob& job, const Target& out, Workers& workers) {
  const Tiling tiles =
      HWY_DYNAMIC_DISPATCH(hypothesis_tiles)(job.guide.width, job.guide.height, job.scales.radius);
  workers.for_each_tile(tiles, [&](const Rectangle& tile, Scratch scratch) {
    HWY_DYNAMIC_DISPATCH(hypothesis_tile)(job, tile, scratch, out);
  });
}

}  // namespace smalti::depth
#endif
