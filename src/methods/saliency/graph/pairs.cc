#include "methods/saliency/graph/pairs.h"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/graph/pairs.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/graph/distances-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {

Graph nearest(const Plane<float>& from, const Plane<float>& to, int k) {
  constexpr float kTaken = std::numeric_limits<float>::max();
  const int count = to.width();
  const bool same = &from == &to;
  k = std::min(k, count - static_cast<int>(same));
  // Each lane keeps its own nearest, so that taking one means searching only that lane again.
  Plane<float> scratch(count, 1);
  float* distances = scratch.row(0);
  Graph graph;
  for (int p = 0; p < from.width(); ++p) {
    Floats least = all(kTaken);
    Ints where = all(0);
    for (int q = 0; q < count; q += kLanes) {
      const Ints index = hn::Iota(kInts, q);
      const auto counts = hn::And(hn::Lt(index, all(count)), hn::Ne(index, all(same ? p : -1)));
      const Floats distance = hn::IfThenElse(hn::RebindMask(kFloats, counts),
                                             squared_distances(from, p, to, q), all(kTaken));
      store(distance, distances + q);
      where = hn::IfThenElse(hn::RebindMask(kInts, hn::Lt(distance, least)), index, where);
      least = hn::Min(least, distance);
    }
    for (int i = 0; i < k; ++i) {
      const auto ties = hn::RebindMask(kInts, hn::Eq(least, hn::MinOfLanes(kFloats, least)));
      const int best = hn::ReduceMin(kInts, hn::IfThenElse(ties, where, all(count)));
      graph.target.push_back(best);
      graph.value.push_back(distances[best]);
      distances[best] = kTaken;
      int next = best;
      float next_distance = kTaken;
      for (int q = best % kLanes; q < count; q += kLanes) {
        next = distances[q] < next_distance ? q : next;
        next_distance = std::min(next_distance, distances[q]);
      }
      const auto lane = hn::Eq(hn::Iota(kInts, 0), all(best % kLanes));
      where = hn::IfThenElse(lane, all(next), where);
      least = hn::IfThenElse(hn::RebindMask(kFloats, lane), all(next_distance), least);
    }
    graph.end_vertex();
  }
  return graph;
}

Values contrast(const Plane<float>& colour, const Plane<float>& position, float scale) {
  const int count = colour.width();
  Values result(count);
  for (int p = 0; p < count; ++p) {
    Floats total = all(0.0F);
    for (int q = 0; q < count; q += kLanes) {
      const Floats weight = hn::IfThenElseZero(
          hn::FirstN(kFloats, count - q), decay(squared_distances(position, p, position, q), scale));
      total = hn::MulAdd(weight, squared_distances(colour, p, colour, q), total);
    }
    result[p] = sum(total);
  }
  return result;
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::salient {

HWY_EXPORT(nearest);
HWY_EXPORT(contrast);

Graph nearest_neighbours(const Plane<float>& from, const Plane<float>& to, int k) {
  return HWY_DYNAMIC_DISPATCH(nearest)(from, to, k);
}

Values local_contrast(const Plane<float>& colour, const Plane<float>& position, float scale) {
  return HWY_DYNAMIC_DISPATCH(contrast)(colour, position, scale);
}

}  // namespace smalti::salient
#endif
