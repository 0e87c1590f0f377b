// The numbers that the solver's iterations use, on any device.
#pragma once

#include <vector>

#include "methods/saliency/graph/solver.h"

namespace smalti::salient {

/// The sum of the weights of the edges that leave or enter each vertex.
Values degrees(const Graph& graph);

/// Total variation plus the sum of fidelity / 2 (u - v)^2 - saliency / 2 (1 - delta u)^2, by the
/// primal-dual algorithm of the thesis's Eq. 3.61-3.63.
struct PrimalDual {
  PrimalDual(const Graph& graph, const Model& model);

  float fidelity;
  float saliency;
  float delta;
  float a;  ///< Minus the quadratic's second derivative.
  float primal_step = 0;
  float dual_step = 0;
  float extrapolation = 0;
  /// What an edge counts for in the divergence at its target: its value, or 0.
  std::vector<float> incoming;
};

/// lambda |grad u|_0 + |u - v|^2 / 2 by ADMM, on the constraint that the gradient equals the jumps.
struct Admm {
  static constexpr float kPenalty = 1;
  static constexpr float kDamping = 0.8F;
  static constexpr int kSweeps = 4;
  /// In the energy, a gradient counts as zero when it would not show in an 8-bit map.
  static constexpr float kLeastJump = 1.0F / 255;
};

}  // namespace smalti::salient
