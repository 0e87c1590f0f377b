#include "methods/saliency/graph/schemes.h"

#include <algorithm>
#include <cmath>

namespace smalti::salient {

Values degrees(const Graph& graph) {
  Values degree(graph.vertices());
  for (int p = 0; p < graph.vertices(); ++p) {
    for (int edge = graph.first[p]; edge < graph.first[p + 1]; ++edge) {
      const float weight = graph.value[edge] * graph.value[edge];
      degree[p] += weight;
      degree[graph.target[edge]] += weight;
    }
  }
  return degree;
}

PrimalDual::PrimalDual(const Graph& graph, const Model& model)
    : fidelity(model.kind == SaliencyModel::kNltv ? model.lambda : model.lambda / model.alpha),
      saliency(model.kind == SaliencyModel::kNltv ? 0 : 1 / (model.alpha * model.alpha)),
      delta(model.delta),
      a(saliency * delta * delta - fidelity),
      incoming(graph.value) {
  // A longer primal step than 1 / |a| would overshoot the quadratic's minimum.
  const float longest = 1 / std::max(std::abs(a), 1e-6F);
  if (model.as_published) {
    const bool plain = model.kind == SaliencyModel::kNltv;
    primal_step = plain ? 0.3F / fidelity : std::min(0.3F, longest);
    dual_step = plain ? 0.3F * fidelity : 0.33F;
    const std::vector<int> reverse = reverse_edges(graph);
    for (std::size_t edge = 0; edge < reverse.size(); ++edge) {
      if (reverse[edge] < 0) incoming[edge] = 0;
    }
    return;
  }
  // Condat (2013): it converges if 1 / primal - dual |grad|^2 > |a| / 2, and the squared norm of
  // the gradient is at most twice the greatest degree.
  extrapolation = 1;
  primal_step = std::min(0.2F, longest);
  dual_step =
      0.99F * (1 / primal_step - std::abs(a) / 2) / (2 * std::max(degrees(graph).max(), 1e-6F));
}

}  // namespace smalti::salient
