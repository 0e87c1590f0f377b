// Minimising the three models' energies, which smalti/saliency.h states.
#pragma once

#include <optional>
#include <vector>

#include "methods/saliency/graph/graph.h"
#include "smalti/context.h"
#include "smalti/saliency.h"

namespace smalti::salient {

struct Model {
  SaliencyModel kind;
  /// As in the thesis: its steps, no extrapolation, and a divergence that leaves out the incoming
  /// edges that have no reverse. Otherwise the true divergence, with steps that must converge.
  bool as_published;
  float lambda;
  float alpha;
  float delta;
  int iterations;
  std::optional<double> tolerance;
};

struct Solution {
  Values u;
  int iterations = 0;
  std::vector<double> energy;  ///< At the start and after each iteration, if it was asked for.
};

/// The graph's values are the square roots of the weights.
Solution solve(const Graph& graph, const Values& control, const Values& start, const Model& model,
               bool want_energy, const Context& context);

}  // namespace smalti::salient
