#include "methods/saliency/scores/distances.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/scores/distances.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smalti::saliency_scores::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// nearest[x] is the least of vertical[x + shift] + shift^2. Reads up to kReach and a vector beyond
/// the ends, and writes up to a vector beyond.
void search_row(const std::int16_t* vertical, int width, std::int16_t* nearest) {
  const hn::ScalableTag<std::int16_t> d;
  for (int x = 0; x < width; x += hn::Lanes(d)) {
    auto best = hn::LoadU(d, vertical + x);
    for (int shift = 1; shift < Distances::kReach; ++shift) {
      const auto across = hn::Set(d, static_cast<std::int16_t>(shift * shift));
      if (hn::AllFalse(d, hn::Lt(across, best))) break;
      const auto either =
          hn::Min(hn::LoadU(d, vertical + x - shift), hn::LoadU(d, vertical + x + shift));
      best = hn::Min(best, hn::Add(either, across));
    }
    hn::StoreU(best, d, nearest + x);
  }
}

}  // namespace smalti::saliency_scores::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::saliency_scores {

HWY_EXPORT(search_row);

namespace {
constexpr int kMostLanes = 32;
constexpr std::uint8_t kFar = Distances::kReach;

std::uint8_t one_further(std::uint8_t distance) {
  return std::min<std::uint8_t>(distance + 1, kFar);
}
}  // namespace

Distances::Distances(Plane truth)
    : vertical_(truth.width, truth.height),
      padded_(truth.width + 2 * kReach + kMostLanes, kReach * kReach),
      row_(truth.width + kMostLanes) {
  const int width = truth.width;
  const std::vector<std::uint8_t> outside(width, kFar);
  for (int y = 0; y < truth.height; ++y) {
    std::transform(truth.row(y), truth.row(y) + width,
                   y > 0 ? vertical_.row(y - 1) : outside.data(), vertical_.row(y),
                   [](std::uint8_t mask, std::uint8_t above) -> std::uint8_t {
                     const std::uint8_t distance = one_further(above);
                     return is_object(mask) ? 0 : distance;
                   });
  }
  for (int y = truth.height - 2; y >= 0; --y) {
    std::uint8_t* const row = vertical_.row(y);
    std::transform(
        row, row + width, vertical_.row(y + 1), row,
        [](std::uint8_t own, std::uint8_t below) { return std::min(own, one_further(below)); });
  }
}

std::span<const std::int16_t> Distances::squared(int y) {
  const int width = vertical_.width();
  std::transform(vertical_.row(y), vertical_.row(y) + width, &padded_[kReach],
                 [](std::int16_t distance) { return distance * distance; });
  HWY_DYNAMIC_DISPATCH(search_row)(&padded_[kReach], width, row_.data());
  return std::span(row_).first(width);
}

}  // namespace smalti::saliency_scores
#endif
