#include "methods/saliency/cues/likeness.h"

#include <array>
#include <utility>

#include "methods/saliency/cues/texture.h"
#include "simd/denormals.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/cues/likeness.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/graph/distances-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {

void compare(const Histograms& histograms, const Plane<float>& position, float scale,
             Plane<float>& anywhere, Plane<float>& nearby) {
  constexpr int kVectors = 5;
  constexpr int kBlock = kVectors * kLanes;
  const Graph& counts = histograms.counts;
  const int count = counts.vertices();
  const float kSelf = float(0.01);
  std::vector<float> totals(histograms.bins, 1);
  for (std::size_t i = 0; i < counts.target.size(); ++i) totals[counts.target[i]] += counts.value[i];
  // Each bin's share in a block of superpixels, which stays in the cache.
  Plane<float> shares(kBlock, histograms.bins);
  for (int first = 0; first < count; first += kBlock) {
    shares.fill(0);
    for (int q = first; q < std::min(count, first + kBlock); ++q) {
      for (int i = counts.first[q]; i < counts.first[q + 1]; ++i) {
        shares.row(counts.target[i])[q - first] = counts.value[i] / totals[counts.target[i]];
      }
    }
    for (int p = 0; p < count; ++p) {
      std::array<Floats, kVectors> sums;
      sums.fill(all(0.0F));
      float pixels = 0;
      for (int i = counts.first[p]; i < counts.first[p + 1]; ++i) {
        const float* row = shares.row(counts.target[i]);
        pixels += counts.value[i];
        for (int v = 0; v < kVectors; ++v) {
          sums[v] = hn::MulAdd(load(row + v * kLanes), all(counts.value[i]), sums[v]);
        }
      }
      for (int v = 0; v < kVectors; ++v) {
        const int q = first + v * kLanes;
        if (q >= count) break;
        const auto self = hn::RebindMask(kFloats, hn::Eq(hn::Iota(kInts, q), all(p)));
        const Floats chance =
            hn::IfThenElse(self, all(kSelf), hn::Mul(sums[v], all(1 / std::max(pixels, 1.0F))));
        store(chance, anywhere.row(p) + q);
        store(hn::Mul(chance, decay(squared_distances(position, p, position, q), scale)),
              nearby.row(p) + q);
      }
    }
  }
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

HWY_EXPORT(compare);
HWY_EXPORT(average);

Histograms count_bins(const LabImage& lab, const Plane<std::int32_t>& gradient,
                      ImageView<const std::int32_t> labels, const Regions& regions) {
  const int kRowStep = float(2);
  const auto mean = [&](const Values& values) {
    return Values(values * regions.area).sum() / regions.area.sum();
  };
  const float mean_a = mean(regions.a);
  const float mean_b = mean(regions.b);
  // The sampled pixels' bins, sorted by superpixel.
  std::vector<int> start(regions.count + 1);
  for (int p = 0; p < regions.count; ++p) start[p + 1] = start[p] + static_cast<int>(regions.area[p]);
  std::vector<int> end = start;
  Image<std::uint16_t> sorted(lab.width(), lab.height());
  std::uint16_t* samples = sorted.row(0);
  Plane<std::int32_t> row(lab.width(), 1);
  for (int y = 0; y < lab.height(); y += kRowStep) {
    bin_row(lab, gradient, mean_a, mean_b, y, row.row(0));
    for (int x = 0; x < lab.width(); ++x) {
      samples[end[labels(x, y)]++] = static_cast<std::uint16_t>(row.row(0)[x]);
    }
  }

  Histograms result;
  std::vector<int> tally(kBins);
  std::vector<int> number(kBins, -1);  // Only the bins that are used get one.
  std::vector<int> found(kBins + 1);
  for (int p = 0; p < regions.count; ++p) {
    std::size_t kinds = 0;
    for (const int bin : std::span(samples + start[p], samples + end[p])) {
      found[kinds] = bin;
      kinds += tally[bin]++ == 0;
    }
    for (const int bin : std::span(found.data(), kinds)) {
      if (number[bin] < 0) number[bin] = result.bins++;
      result.counts.target.push_back(number[bin]);
      result.counts.value.push_back(static_cast<float>(std::exchange(tally[bin], 0)));
    }
    result.counts.end_vertex();
  }
  return result;
}

Likeness::Likeness(const Histograms& histograms, const Regions& regions, float scale)
    : anywhere_(regions.count, regions.count), nearby_(regions.count, regions.count) {
  [[maybe_unused]] const FlushDenormals flush;
  HWY_DYNAMIC_DISPATCH(compare)(histograms, as_rows({regions.x, regions.y}), scale, anywhere_, nearby_);
}

Values Likeness::weighted_mean(const Plane<float>& weights, const Values& values) {
  [[maybe_unused]] const FlushDenormals flush;
  return HWY_DYNAMIC_DISPATCH(average)(weights, as_rows({values}));
}

}  // namespace smalti::salient
#endif
