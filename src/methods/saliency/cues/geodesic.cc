#include "methods/saliency/cues/geodesic.h"

#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/cues/geodesic.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/graph/distances-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {
namespace {

// Lengths are bytes that saturate, at four sigmas. A row holds one vertex's distances from a block
// of sources, so that Bellman and Ford's step serves all of them at once.
constexpr float kStepsPerSigma = 64;
constexpr hn::ScalableTag<std::uint8_t> kBytes;
constexpr int kByteLanes = hn::MaxLanes(kBytes);
constexpr int kVectors = 7;
constexpr int kBlock = kVectors * kByteLanes;

struct Step {
  int from;
  int length;
};

/// Whether p's row changed. Only neighbours that changed at `since` or later can shorten it.
HWY_INLINE bool relax(std::span<const Step> steps, const int* changed_at, int since, int p,
                      Step* fresh, Plane<std::uint8_t>& distances) {
  std::size_t count = 0;
  for (const Step step : steps) {
    fresh[count] = step;
    count += changed_at[step.from] >= since;
  }
  if (count == 0) return false;
  std::uint8_t* row = distances.row(p);
  std::array<hn::Vec<decltype(kBytes)>, kVectors> least;
  for (int i = 0; i < kVectors; ++i) least[i] = hn::LoadU(kBytes, row + i * kByteLanes);
  for (const Step step : std::span(fresh, count)) {
    const std::uint8_t* other = distances.row(step.from);
    const auto length = hn::Set(kBytes, static_cast<std::uint8_t>(step.length));
    for (int i = 0; i < kVectors; ++i) {
      least[i] =
          hn::Min(least[i], hn::SaturatedAdd(hn::LoadU(kBytes, other + i * kByteLanes), length));
    }
  }
  auto changes = hn::Zero(kBytes);
  for (int i = 0; i < kVectors; ++i) {
    changes = hn::Or(changes, hn::Xor(least[i], hn::LoadU(kBytes, row + i * kByteLanes)));
    hn::StoreU(least[i], kBytes, row + i * kByteLanes);
  }
  return !hn::AllTrue(kBytes, hn::Eq(changes, hn::Zero(kBytes)));
}

/// Sweeps down and up until nothing changes, or `sweeps` times.
void find_distances(const std::vector<int>& first, const std::vector<Step>& steps, int source,
                    int sweeps, Plane<std::uint8_t>& distances) {
  const int count = distances.height();
  std::vector<int> changed_at(count, -1);
  std::vector<int> visited_at(count, 0);
  std::vector<Step> fresh(count);
  distances.fill(255);
  for (int p = source; p < std::min(count, source + kBlock); ++p) {
    distances.row(p)[p - source] = 0;
    changed_at[p] = 0;
  }
  for (int sweep = 0, clock = 0, last_change = 0; clock - last_change < count && sweep < sweeps;
       ++sweep) {
    for (int i = 0; i < count; ++i) {
      const int p = sweep % 2 == 0 ? i : count - 1 - i;
      ++clock;
      if (relax({steps.data() + first[p], steps.data() + first[p + 1]}, changed_at.data(),
                visited_at[p], p, fresh.data(), distances)) {
        last_change = changed_at[p] = clock;
      }
      visited_at[p] = clock;
    }
  }
}

}  // namespace

Plane<float> sums(const Graph& graph, float sigma, int sweeps, const Plane<float>& values) {
  const int count = graph.vertices();
  std::vector<int> first{0};
  std::vector<Step> steps(graph.target.size() + 1);
  for (int p = 0, kept = 0; p < count; ++p) {
    for (int edge = graph.first[p]; edge < graph.first[p + 1]; ++edge) {
      const float length = std::min(graph.value[edge] * (kStepsPerSigma / sigma) + 0.5F, 255.0F);
      steps[kept] = {graph.target[edge], static_cast<int>(length)};
      kept += length < 255;
    }
    first.push_back(kept);
  }
  Plane<float> result(count, values.height());
  Plane<std::uint8_t> distances(kBlock, count);
  const hn::Rebind<std::uint8_t, FloatTag> bytes;
  for (int source = 0; source < count; source += kBlock) {
    find_distances(first, steps, source, sweeps, distances);
    for (int i = 0; i < std::min(kBlock, count - source); i += kLanes) {
      std::array<Floats, kGeodesicSums> totals;
      totals.fill(all(0.0F));
      for (int q = 0; q < count; ++q) {
        const Floats distance = to_floats(hn::LoadU(bytes, distances.row(q) + i));
        const Floats weight = hn::IfThenElseZero(
            hn::Lt(distance, all(255.0F)),
            decay(hn::Mul(distance, distance), 2 * kStepsPerSigma * kStepsPerSigma));
        for (int row = 0; row < kGeodesicSums; ++row) {
          totals[row] = hn::MulAdd(weight, all(values.row(row)[q]), totals[row]);
        }
      }
      for (int row = 0; row < kGeodesicSums; ++row)
        store(totals[row], result.row(row) + source + i);
    }
  }
  return result;
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::salient {

HWY_EXPORT(sums);

Plane<float> geodesic_sums(const Graph& graph, float sigma, int sweeps,
                           const Plane<float>& values) {
  return HWY_DYNAMIC_DISPATCH(sums)(graph, sigma, sweeps, values);
}

}  // namespace smalti::salient
#endif
