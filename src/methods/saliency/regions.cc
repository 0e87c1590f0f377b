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

Regions describe(const LabImage& lab, const Segmentation& segmentation) {
  const Runs& runs = segmentation.runs;
  const int count = segmentation.connection.count;
  Regions regions{count, Values(count)};
  regions.x = regions.y = Values(count);
  regions.sides.fill(Values(count));
  // Of 1, and of twice the pixels' centres.
  std::vector<std::array<std::int64_t, 3>> sums(count);
  for (int y = 0; y < lab.height(); ++y) {
    for (int run = runs.first[y], x = 0; run < runs.first[y + 1]; x = runs.end[run++]) {
      const std::int64_t length = runs.end[run] - x;
      auto& sum = sums[runs.label[run]];
      sum = {sum[0] + length, sum[1] + length * (2 * x + length), sum[2] + length * (2 * y + 1)};
    }
    regions.sides[2][runs.label[runs.first[y]]] = 1;
    regions.sides[3][runs.label[runs.first[y + 1] - 1]] = 1;
  }
  for (int side = 0; side < 2; ++side) {
    const int y = side * (lab.height() - 1);
    for (int run = runs.first[y]; run < runs.first[y + 1]; ++run) {
      regions.sides[side][runs.label[run]] = 1;
    }
  }
  regions.border =
      clamped(regions.sides[0] + regions.sides[1] + regions.sides[2] + regions.sides[3]);
  for (int p = 0; p < count; ++p) {
    const auto area = static_cast<double>(sums[p][0]);
    regions.area[p] = static_cast<float>(area);
    regions.x[p] = static_cast<float>(static_cast<double>(sums[p][1]) / (2 * area * lab.width()));
    regions.y[p] = static_cast<float>(static_cast<double>(sums[p][2]) / (2 * area * lab.height()));
  }
  const auto decode = [](const Values& fixed, int channel) -> Values {
    return fixed / static_cast<float>(kLabScale) - static_cast<float>(kLabOffsets[channel]);
  };
  const auto la = mean_halves(lab.la, runs, regions.area);
  regions.l = decode(la[0], 0);
  regions.a = decode(la[1], 1);
  regions.b = decode(mean_halves(lab.b, runs, regions.area)[0], 2);
  return regions;
}

}  // namespace smalti::salient
#endif
