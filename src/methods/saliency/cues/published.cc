#include <cmath>

#include "methods/saliency/cues/control.h"
#include "methods/saliency/graph/pairs.h"

namespace smalti::salient {
namespace {

constexpr float kScale = 0.1F;  // 2 sigma^2, in both kernels of the control map.
constexpr float kColourWeight = 0.9F;
/// Means of Lab that differ by less than this differ only by rounding.
constexpr float kFlatColour = 1e-3F;

Values colour(const Values& channel) { return unit_range(channel, kFlatColour); }

}  // namespace

Values published_control(const Regions& regions) {
  const Values x = unit_range(regions.x);
  const Values y = unit_range(regions.y);
  const Values contrast = local_contrast(
      as_rows({colour(regions.l), colour(regions.a), colour(regions.b)}), as_rows({x, y}), kScale);
  return unit_range(contrast *
                    std::exp(((x - 0.5F) * (x - 0.5F) + (y - 0.5F) * (y - 0.5F)) / -kScale));
}

Graph feature_graph(const Regions& regions, int neighbours, float scale) {
  const Plane<float> features =
      as_rows({kColourWeight * colour(regions.l), kColourWeight * colour(regions.a),
               kColourWeight * colour(regions.b), unit_range(regions.x), unit_range(regions.y)});
  Graph graph = nearest_neighbours(features, features, neighbours);
  decay_all(graph.value, 2 * scale);
  return graph;
}

}  // namespace smalti::salient
