#include <cmath>

#include "methods/saliency/back_end.h"
#include "methods/saliency/cues/control.h"
#include "methods/saliency/graph/pairs.h"

namespace smalti::salient {
namespace {

constexpr float kScale = 0.1F;  // 2 sigma^2, in both kernels of the control map.
/// It matters in the graph only, since the control map is scaled afterwards.
constexpr float kColourWeight = 0.9F;
/// Means of Lab that differ by less than this differ only by rounding.
constexpr float kFlatColour = 1e-3F;

Values colour(const Values& channel) { return kColourWeight * unit_range(channel, kFlatColour); }

}  // namespace

PublishedTerms published_terms(const Regions& regions, int neighbours, float scale,
                               bool want_control, BackEnd& back_end) {
  const Values x = unit_range(regions.x);
  const Values y = unit_range(regions.y);
  auto [graph, contrast] =
      back_end.compare(as_rows({colour(regions.l), colour(regions.a), colour(regions.b), x, y}),
                       neighbours, want_control ? std::optional(kScale) : std::nullopt);
  decay_all(graph.value, 2 * scale);
  if (!want_control) return {std::move(graph)};
  const Values central = std::exp(((x - 0.5F) * (x - 0.5F) + (y - 0.5F) * (y - 0.5F)) / -kScale);
  return {std::move(graph), unit_range(contrast * central)};
}

}  // namespace smalti::salient
