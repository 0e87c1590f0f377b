// All passes run down a tile together, each as many rows behind the one before as its taps reach,
// so that what lies between them stays in the L2 cache.
#include "methods/depth/network.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/depth/network.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/depth/pass-inl.h"

#ifndef SMALTI_DEPTH_NETWORK_ONCE
#define SMALTI_DEPTH_NETWORK_ONCE
namespace smalti::depth {
namespace {

constexpr int kTileWidth = 512;
constexpr int kTileHeight = 1088;

/// Columns on each side of a ring's rows. Passes start and end on whole vectors, and so read past
/// what they need.
int side_margin(const Network& network) {
  return round_up(reach(network), kMostLanes) + 2 * kMostLanes;
}

/// An odd number of cache lines, so that the rows of a column do not share a set of the cache.
int ring_stride(const Network& network) {
  return kTileWidth + 2 * side_margin(network) + kMostLanes;
}

/// The latest rows of a plane. Rows count from no lower than -256.
template <class T>
struct Ring {
  T* origin = nullptr;
  int stride = 0;
  int rows = 1;

  T* row(int y) const { return origin + static_cast<unsigned>(y + 256 * rows) % rows * stride; }
};

}  // namespace
}  // namespace smalti::depth
#endif

HWY_BEFORE_NAMESPACE();
namespace smalti::depth::HWY_NAMESPACE {
namespace {

class TileRun {
 public:
  TileRun(const NetworkJob& job, const FixedWeights& weights, const Rectangle& tile,
          Scratch scratch)
      : job_(job),
        weights_(weights),
        tile_(tile),
        scratch_(scratch),
        passes_(static_cast<int>(job.network.taps.size())),
        reach_(reach(job.network)) {
    std::ranges::transform(job.network.taps, steps_, [](const Taps& taps) { return reach(taps); });
    for (int i = 0; i <= passes_; ++i) {
      const int rows = i < passes_ ? 2 * steps_[i] + 1 : 1;
      depth_[i] = ring<float>(rows);
      trust_[i] = ring<float>(rows);
    }
    guide_ = ring<std::uint32_t>(2 * reach_ + 1);
    own_ = ring<float>(reach_ + 1, kOwnPlanes);
  }

  void run(const Target& out) {
    for (int lead = -reach_; lead < tile_.height + reach_; ++lead) {
      read(lead);
      int margin = reach_;
      int y = lead;
      for (int i = 0; i < passes_; ++i) {
        y -= steps_[i];
        margin -= steps_[i];
        if (y >= -margin) filter(i, y, margin);
      }
      if (y >= 0) {
        write_row(out, tile_.x, tile_.y + y, tile_.width, job_.unit, depth_[passes_].row(y));
      }
    }
  }

 private:
  template <class T>
  Ring<T> ring(int rows, int planes = 1) {
    const int stride = planes * ring_stride(job_.network);
    return {scratch_.take<T>(rows * stride) + planes * side_margin(job_.network), stride, rows};
  }

  void read(int y) {
    const int x = -round_up(reach_, kLanes);
    const int count = round_up(tile_.width, kLanes) - 2 * x;
    const float scale = 1 / job_.unit;
    float* input = depth_[passes_].row(0);  // It is free until the last pass.
    read_row(job_.first, tile_.x + x, tile_.y + y, count, scale, depth_[0].row(y) + x);
    read_row(job_.input, tile_.x + x, tile_.y + y, count, scale, input + x);
    read_row(job_.guide, tile_.x + x, tile_.y + y, count, Colours::kOpponent, guide_.row(y) + x);
    start_row(weights_.start, input, trust_[0].row(y), own_.row(y), x, x + count);
  }

  void filter(int i, int y, int margin) {
    PassRows rows;
    const auto around = [&](int dx, int dy) {
      return Neighbours{depth_[i].row(y + dy) + dx, trust_[i].row(y + dy) + dx,
                        guide_.row(y + dy) + dx};
    };
    rows.centre = around(0, 0);
    for (int t = 0; t < kPairs; ++t) {
      const Offset tap = job_.network.taps[i][t];
      rows.taps[t][0] = around(tap.x, tap.y);
      rows.taps[t][1] = around(-tap.x, -tap.y);
    }
    rows.own = own_.row(y);
    rows.next_depth = depth_[i + 1].row(y);
    rows.next_trust = trust_[i + 1].row(y);
    filter_row(weights_.passes[i], rows, -round_up(margin, kLanes), tile_.width + margin,
               i + 1 == passes_);
  }

  const NetworkJob& job_;
  const FixedWeights& weights_;
  Rectangle tile_;
  Scratch scratch_;
  int passes_;
  int reach_;
  int steps_[kMostPasses] = {};  ///< Each pass's own reach.
  Ring<float> depth_[kMostPasses + 1];
  Ring<float> trust_[kMostPasses + 1];
  Ring<std::uint32_t> guide_;
  Ring<float> own_;
};

}  // namespace

void network_tile(const NetworkJob& job, const FixedWeights& weights, const Rectangle& tile,
                  Scratch scratch, const Target& out) {
  TileRun(job, weights, tile, scratch).run(out);
}

}  // namespace smalti::depth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::depth {

HWY_EXPORT(network_tile);

int reach(const Taps& taps) {
  int most = 0;
  for (const Offset& tap : taps) most = std::max({most, std::abs(tap.x), std::abs(tap.y)});
  return most;
}

int reach(const Network& network) {
  int sum = 0;
  for (const Taps& taps : network.taps) sum += reach(taps);
  return sum;
}

std::size_t network_scratch(const Network& network) {
  const int passes = static_cast<int>(network.taps.size());
  const int far = reach(network);
  const int rows = 2 * (2 * far + passes + 1) + (2 * far + 1) + kOwnPlanes * (far + 1);
  return Scratch::bytes(rows * ring_stride(network));
}

void run_network(const NetworkJob& job, const Target& out, Workers& workers) {
  const FixedWeights weights = fixed_weights(job.network, job.condition);
  const int width = job.guide.width;
  const int height = job.guide.height;
  // A tile repeats its neighbours' work in its margin, so there are no more than the threads need.
  const int across = (width - 1) / kTileWidth + 1;
  const int bands = workers.threads() / std::gcd(workers.threads(), across);
  const int tile_height = std::clamp((height - 1) / bands + 1, 32, kTileHeight);
  workers.for_each_tile({width, height, kTileWidth, tile_height, network_scratch(job.network)},
                        [&](const Rectangle& tile, Scratch scratch) {
                          HWY_DYNAMIC_DISPATCH(network_tile)(job, weights, tile, scratch, out);
                        });
}

float coding_unit(double qp) { return static_cast<float>(4 * std::exp2((qp - 40) / 9)); }

float coding_condition(double qp) {
  return static_cast<float>((std::clamp(qp, 12.0, 51.0) - 38) / 24);
}

}  // namespace smalti::depth
#endif
