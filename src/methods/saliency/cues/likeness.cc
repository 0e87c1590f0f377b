#include "methods/saliency/cues/likeness.h"

#include <array>

#include "simd/denormals.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/cues/likeness.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/graph/distances-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {

Plane<float> weigh(const Histograms& histograms, const Plane<float>& position, float scale) {
  constexpr int kBlock = 4 * kMaxLanes;
  constexpr int kVectors = kBlock / kLanes;
  const Graph& counts = histograms.counts;
  const int count = counts.vertices();
  const float* y = position.row(1);
  const float reach = std::sqrt(4 * scale);
  Plane<float> weights(count, count);
  weights.fill(0);
  // Each bin's share in a block of superpixels. These are numbered from the top down, so a block is
  // a band of the picture, and is out of the reach of many.
  Plane<float> shares(kBlock, histograms.bins());
  shares.fill(0);
  for (int first = 0; first < count; first += kBlock) {
    const int end = std::min(count, first + kBlock);
    const auto set_shares = [&](float factor) {
      for (int q = first; q < end; ++q) {
        for (int i = counts.first[q]; i < counts.first[q + 1]; ++i) {
          shares.row(counts.target[i])[q - first] =
              factor * counts.value[i] / histograms.totals[counts.target[i]];
        }
      }
    };
    set_shares(1);
    const auto [top, bottom] = std::minmax_element(y + first, y + end);
    for (int p = 0; p < count; ++p) {
      if (y[p] < *top - reach || y[p] > *bottom + reach) continue;
      std::array<Floats, kVectors> sums;
      sums.fill(all(0.0F));
      for (int i = counts.first[p]; i < counts.first[p + 1]; ++i) {
        const float* row = shares.row(counts.target[i]);
        for (int v = 0; v < kVectors; ++v) {
          sums[v] = hn::MulAdd(load(row + v * kLanes), all(counts.value[i]), sums[v]);
        }
      }
      const SquaredDistances<2> apart(position, p, position);
      const Floats each = all(1 / histograms.pixels[p]);
      float* out = weights.row(p);
      for (int v = 0; v < kVectors; ++v) {
        const int q = first + v * kLanes;
        if (q < end) store(hn::Mul(hn::Mul(sums[v], each), decay(apart(q), scale)), out + q);
      }
    }
    set_shares(0);
  }
  for (int p = 0; p < count; ++p) weights.row(p)[p] = kSelfLikeness;
  return weights;
}

Values average(const Plane<float>& weights, const Plane<float>& values) {
  Values result(values.width());
  for (int p = 0; p < values.width(); ++p) {
    Floats total = all(0.0F);
    Floats weight = all(0.0F);
    for (int q = 0; q < values.width(); q += kLanes) {
      total = hn::MulAdd(load(weights.row(p) + q), load(values.row(0) + q), total);
      weight = hn::Add(load(weights.row(p) + q), weight);
    }
    result[p] = sum(total) / sum(weight);
  }
  return result;
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::salient {

HWY_EXPORT(weigh);
HWY_EXPORT(average);

Values mean_of_like(const Histograms& histograms, const Values& values) {
  const Graph& counts = histograms.counts;
  std::vector<float> bin_sums(histograms.bins());
  for (int q = 0; q < counts.vertices(); ++q) {
    for (int i = counts.first[q]; i < counts.first[q + 1]; ++i) {
      bin_sums[counts.target[i]] += counts.value[i] * values[q];
    }
  }
  Values result(values.size());
  for (int p = 0; p < counts.vertices(); ++p) {
    float weights = kSelfLikeness * histograms.pixels[p];
    float sum = weights * values[p];
    for (int i = counts.first[p]; i < counts.first[p + 1]; ++i) {
      const int bin = counts.target[i];
      const float own = counts.value[i];
      const float share = own / histograms.totals[bin];
      sum += share * (bin_sums[bin] - own * values[p]);
      weights += share * (histograms.totals[bin] - 1 - own);
    }
    result[p] = sum / weights;
  }
  return result;
}

MeanOfLikeNearby::MeanOfLikeNearby(const Histograms& histograms, const Regions& regions,
                                   float scale) {
  [[maybe_unused]] const FlushDenormals flush;
  weights_ = HWY_DYNAMIC_DISPATCH(weigh)(histograms, as_rows({regions.x, regions.y}), scale);
}

Values MeanOfLikeNearby::operator()(const Values& values) const {
  [[maybe_unused]] const FlushDenormals flush;
  return HWY_DYNAMIC_DISPATCH(average)(weights_, as_rows({values}));
}

}  // namespace smalti::salient
#endif
