// Margolin, Zelnik-Manor and Tal, "How to evaluate foreground maps?" (2014). A miss on the object
// counts for less if its neighbours were found, and a false alarm for up to twice as much with its
// distance from the object. Errors are in the map's levels until the end.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/fork.h"
#include "methods/saliency/scores/distances.h"
#include "methods/saliency/scores/measures.h"

namespace smalti::saliency_scores {
namespace {

constexpr int kRadius = 3;
constexpr int kTaps = 2 * kRadius + 1;
constexpr double kSigma = 5;
constexpr double kHalvingDistance = 5;
/// The squared distance to a corner of the blur's window.
constexpr int kNear = 2 * kRadius * kRadius;

struct Tables {
  std::vector<float> importance;  // By squared distance; 0 on the object.
  std::array<float, kTaps> blur{};
  /// By squared distance. Of equally near pixels, the leftmost and then the uppermost comes first,
  /// which is the one that SciPy's distance transform picks.
  std::array<std::vector<std::pair<int, int>>, kNear + 1> offsets;

  Tables() : importance(Distances::kReach * Distances::kReach + 1) {
    for (std::size_t i = 1; i < importance.size(); ++i) {
      importance[i] = 2 - std::exp2(-std::sqrt(i) / kHalvingDistance);
    }
    for (int i = 0; i < kTaps; ++i) blur[i] = std::exp(-std::pow((i - kRadius) / kSigma, 2) / 2);
    const double sum = std::accumulate(blur.begin(), blur.end(), 0.0);
    for (float& weight : blur) weight /= sum;
    for (int dx = -kTaps; dx <= kTaps; ++dx) {
      for (int dy = -kTaps; dy <= kTaps; ++dy) {
        if (dx * dx + dy * dy <= kNear) offsets[dx * dx + dy * dy].emplace_back(dx, dy);
      }
    }
  }
};

const Tables& tables() {
  return made_once([] { return Tables(); });
}

/// The map's level at the nearest pixel of the object, which is this far away.
std::uint8_t nearest_level(Plane map, Plane truth, int x, int y, int squared_distance) {
  for (const auto& [dx, dy] : tables().offsets[squared_distance]) {
    const int u = x + dx;
    const int v = y + dy;
    if (u >= 0 && u < map.width && v >= 0 && v < map.height && is_object(truth(u, v))) {
      return map(u, v);
    }
  }
  return 0;
}

/// `misses` has kRadius rows and columns of zeros all round.
double forgiven_misses(const Image<std::uint8_t>& misses, Plane truth) {
  const std::array<float, kTaps> blur = tables().blur;
  std::vector<float> columns(misses.width());
  std::vector<float> forgiven(truth.width);
  std::vector<double> sums(truth.width);
  for (int y = 0; y < truth.height; ++y) {
    const std::uint8_t* const mask = truth.row(y);
    const int left = std::find_if(mask, mask + truth.width, is_object) - mask;
    int right = truth.width;
    while (right > left && !is_object(mask[right - 1])) --right;
    if (left == right) continue;

    const std::uint8_t* const window = misses.row(y);
    const std::ptrdiff_t stride = misses.width();
    float* __restrict const column = columns.data();
    for (int x = left; x < right + 2 * kRadius; ++x) {
      float sum = 0;
      for (int i = 0; i < kTaps; ++i) sum += blur[i] * window[i * stride + x];
      column[x] = sum;
    }
    const std::uint8_t* const own = &misses(kRadius, y + kRadius);
    for (int x = left; x < right; ++x) {
      float sum = 0;
      for (int i = 0; i < kTaps; ++i) sum += blur[i] * column[x + i];
      const std::uint8_t miss = own[x];
      forgiven[x] = std::min<float>(sum, is_object(mask[x]) ? miss : 0);
    }
    for (int x = left; x < right; ++x) sums[x] += forgiven[x];
  }
  return std::reduce(sums.begin(), sums.end());
}

}  // namespace

double weighted_f(Plane map, Plane truth, const Stretch& stretch) {
  const auto [low, high] = stretch;
  const float* const importance = tables().importance.data();
  Distances distances(truth);
  // On and near the object: by how much the map falls short at the object's nearest pixel.
  Image<std::uint8_t> misses(map.width + 2 * kRadius, map.height + 2 * kRadius);
  std::ranges::fill(misses.samples(), 0);
  std::vector<double> false_alarms(map.width);
  std::int64_t object = 0;
  for (int y = 0; y < map.height; ++y) {
    const std::span<const std::int16_t> squared = distances.squared(y);
    const std::uint8_t* const levels = map.row(y);
    std::uint8_t* const miss = &misses(kRadius, y + kRadius);
    object += std::ranges::count(squared, 0);
    std::transform(levels, levels + map.width, miss, [top = high](int v) { return top - v; });
    for (int x = 0; x < map.width; ++x) {
      const int distance = squared[x];
      false_alarms[x] += importance[distance] * (levels[x] - low);
      if (distance > 0 && distance <= kNear) {
        miss[x] = high - nearest_level(map, truth, x, y, distance);
      }
    }
  }
  if (object == 0) return 0;
  const double range = high - low;
  const double hits = std::max(0.0, object - forgiven_misses(misses, truth) / range);
  const double wrong = std::reduce(false_alarms.begin(), false_alarms.end()) / range;
  return f_measure(hits / (hits + wrong + kEpsilon), hits / object, 1);
}

}  // namespace smalti::saliency_scores
