#include "methods/saliency/regions.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/regions.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {

std::array<Values, 2> sum_halves(const Plane<std::int32_t>& plane, const Runs& runs, int count) {
  Plane<std::int32_t> lanes(2 * kLanes, count);
  lanes.fill(0);
  for (int y = 0; y < plane.height(); ++y) {
    const std::int32_t* row = plane.row(y);
    for (int run = runs.first[y], x = 0, last = runs.first[y + 1]; run < last; ++run) {
      const int end = runs.end[run];
      std::int32_t* sums = lanes.row(runs.label[run]);
      for (; x < end; x += kLanes) {
        const Ints pairs =
            hn::IfThenElseZero(hn::Lt(hn::Iota(kInts, 0), all(end - x)), load(row + x));
        store(hn::Add(load(sums), low_half(pairs)), sums);
        store(hn::Add(load(sums + kLanes), high_half(pairs)), sums + kLanes);
      }
      x = end;
    }
  }
  std::array<Values, 2> totals{Values(count), Values(count)};
  for (int p = 0; p < count; ++p) {
    totals[0][p] = sum(to_floats(load(lanes.row(p))));
    totals[1][p] = sum(to_floats(load(lanes.row(p) + kLanes)));
  }
  return totals;
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::salient {

HWY_EXPORT(sum_halves);

std::array<Values, 2> mean_halves(const Plane<std::int32_t>& plane, const Runs& runs,
                                  const Values& area) {
  auto halves = HWY_DYNAMIC_DISPATCH(sum_halves)(plane, runs, static_cast<int>(area.size()));
  for (Values& half : halves) half /= area;
  return halves;
}

Regions describe(std::span<const RegionSums> sums, int width, int height) {
  const Values zeros(sums.size());
  Regions regions{static_cast<int>(sums.size()), zeros, zeros, zeros, zeros, zeros, zeros,
                  {zeros, zeros, zeros, zeros},  zeros};
  for (std::size_t p = 0; p < sums.size(); ++p) {
    const RegionSums& sum = sums[p];
    const auto area = static_cast<double>(sum.area);
    const auto mean = [&](int c) {
      return sum.colour[c] / static_cast<float>(area) / float{kLabScale} -
             static_cast<float>(kLabOffsets[c]);
    };
    regions.area[p] = static_cast<float>(area);
    regions.l[p] = mean(0);
    regions.a[p] = mean(1);
    regions.b[p] = mean(2);
    regions.x[p] = static_cast<float>(static_cast<double>(sum.x) / (2 * area * width));
    regions.y[p] = static_cast<float>(static_cast<double>(sum.y) / (2 * area * height));
    for (int side = 0; side < 4; ++side) {
      regions.sides[side][p] = static_cast<float>(sum.sides >> side & 1);
    }
    regions.border[p] = sum.sides != 0 ? 1 : 0;
  }
  return regions;
}

Regions describe(const LabImage& lab, const Segmentation& segmentation) {
  const Runs& runs = segmentation.runs;
  const int count = segmentation.connection.count;
  std::vector<RegionSums> sums(count);
  for (int y = 0; y < lab.height(); ++y) {
    for (int run = runs.first[y], x = 0; run < runs.first[y + 1]; x = runs.end[run++]) {
      const std::int64_t length = runs.end[run] - x;
      RegionSums& sum = sums[runs.label[run]];
      sum.area += length;
      sum.x += length * (2 * x + length);
      sum.y += length * (2 * y + 1);
    }
    sums[runs.label[runs.first[y]]].sides |= 1 << 2;
    sums[runs.label[runs.first[y + 1] - 1]].sides |= 1 << 3;
  }
  for (int side = 0; side < 2; ++side) {
    const int y = side * (lab.height() - 1);
    for (int run = runs.first[y]; run < runs.first[y + 1]; ++run) {
      sums[runs.label[run]].sides |= 1 << side;
    }
  }
  const auto la = HWY_DYNAMIC_DISPATCH(sum_halves)(lab.la, runs, count);
  const auto b = HWY_DYNAMIC_DISPATCH(sum_halves)(lab.b, runs, count);
  for (int p = 0; p < count; ++p) sums[p].colour = {la[0][p], la[1][p], b[0][p]};
  return describe(sums, lab.width(), lab.height());
}

}  // namespace smalti::salient
#endif
