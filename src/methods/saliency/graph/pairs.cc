#include "methods/saliency/graph/pairs.h"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/graph/pairs.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/graph/distances-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {
namespace {

constexpr float kTaken = std::numeric_limits<float>::max();

/// A lane's two nearest, which are nearly always all that it is asked for.
struct Podium {
  Floats first;
  Floats second;
  Ints first_at;
  Ints second_at;

  HWY_INLINE void offer(Floats distance, Ints index) {
    const auto wins = hn::RebindMask(kInts, hn::Lt(distance, first));
    const auto places = hn::RebindMask(kInts, hn::Lt(distance, second));
    second_at = hn::IfThenElse(wins, first_at, hn::IfThenElse(places, index, second_at));
    first_at = hn::IfThenElse(wins, index, first_at);
    second = hn::Min(second, hn::Max(first, distance));
    first = hn::Min(first, distance);
  }
};

template <int kFeatures>
Graph nearest_by(const Plane<float>& from, const Plane<float>& to, int k) {
  const int count = to.width();
  const bool same = &from == &to;
  k = std::min(k, count - static_cast<int>(same));
  // What is taken, or is no candidate, has a handicap that no distance makes up for.
  Plane<float> handicaps(count, 1);
  handicaps.fill(kTaken);
  float* handicap = handicaps.row(0);
  std::fill_n(handicap, count, 0);
  Graph graph;
  graph.target.resize(static_cast<std::size_t>(from.width()) * k);
  graph.value.resize(graph.target.size());
  for (int p = 0, edge = 0; p < from.width(); ++p) {
    const SquaredDistances<kFeatures> distances(from, p, to);
    const Ints self = all(same ? p : -1);
    Podium podium{};
    for (int i = 0; i < k; ++i, ++edge) {
      if (i == 0 || !hn::AllFalse(kFloats, hn::Lt(podium.first, all(0.0F)))) {
        for (int taken = edge - i; taken < edge; ++taken) handicap[graph.target[taken]] = kTaken;
        podium = {all(kTaken), all(kTaken), all(0), all(0)};
        for (int q = 0; q < count; q += kLanes) {
          const Ints index = hn::Iota(kInts, q);
          podium.offer(hn::IfThenElse(hn::RebindMask(kFloats, hn::Eq(index, self)), all(kTaken),
                                      hn::Max(distances(q), load(handicap + q))),
                       index);
        }
        for (int taken = edge - i; taken < edge; ++taken) handicap[graph.target[taken]] = 0;
      }
      const Floats least = hn::MinOfLanes(kFloats, podium.first);
      const auto ties = hn::RebindMask(kInts, hn::Eq(podium.first, least));
      const Ints best = hn::MinOfLanes(kInts, hn::IfThenElse(ties, podium.first_at, all(count)));
      graph.target[edge] = hn::GetLane(best);
      graph.value[edge] = hn::GetLane(least);
      // The lane's second moves up. A negative distance marks what is no longer known.
      const auto lane = hn::And(ties, hn::Eq(podium.first_at, best));
      podium.first_at = hn::IfThenElse(lane, podium.second_at, podium.first_at);
      podium.first = hn::IfThenElse(hn::RebindMask(kFloats, lane), podium.second, podium.first);
      podium.second = hn::IfThenElse(hn::RebindMask(kFloats, lane), all(-1.0F), podium.second);
    }
    graph.first.push_back(edge);
  }
  return graph;
}

}  // namespace

Graph nearest(const Plane<float>& from, const Plane<float>& to, int k) {
  return from.height() == 3 ? nearest_by<3>(from, to, k) : nearest_by<5>(from, to, k);
}

void decay_each(std::vector<float>& values, float scale) {
  for (std::size_t i = 0; i < values.size(); i += kLanes) {
    const std::size_t left = values.size() - i;
    hn::StoreN(decay(hn::LoadN(kFloats, &values[i], left), scale), kFloats, &values[i], left);
  }
}

Values contrast(const Plane<float>& features, float scale) {
  const int count = features.width();
  Values result(count);
  for (int p = 0; p < count; ++p) {
    const SquaredDistances<2, 3> apart(features, p, features);
    const SquaredDistances<3> unlike(features, p, features);
    Floats total = all(0.0F);
    for (int q = 0; q < count; q += kLanes) {
      const Floats weight =
          hn::IfThenElseZero(hn::FirstN(kFloats, count - q), decay(apart(q), scale));
      total = hn::MulAdd(weight, unlike(q), total);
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
HWY_EXPORT(decay_each);
HWY_EXPORT(contrast);

Graph nearest_neighbours(const Plane<float>& from, const Plane<float>& to, int k) {
  return HWY_DYNAMIC_DISPATCH(nearest)(from, to, k);
}

void decay_all(std::vector<float>& values, float scale) {
  HWY_DYNAMIC_DISPATCH(decay_each)(values, scale);
}

Values local_contrast(const Plane<float>& features, float scale) {
  return HWY_DYNAMIC_DISPATCH(contrast)(features, scale);
}

}  // namespace smalti::salient
#endif
