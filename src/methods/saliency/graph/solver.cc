#include "methods/saliency/graph/solver.h"

#include <algorithm>
#include <cmath>

#include "core/execution.h"
#include "simd/denormals.h"

namespace smalti::salient {
namespace {

float gradient(const Graph& graph, const Values& u, int p, int edge) {
  return graph.value[edge] * (u[graph.target[edge]] - u[p]);
}

/// The sum of the weights of the edges that leave or enter each vertex.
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

/// Total variation plus the sum of fidelity / 2 (u - v)^2 - saliency / 2 (1 - delta u)^2, by the
/// primal-dual algorithm of the thesis's Eq. 3.61-3.63.
class TotalVariation {
 public:
  TotalVariation(const Graph& graph, const Values& control, const Values& start, const Model& model)
      : graph_(graph),
        control_(control),
        fidelity_(model.kind == SaliencyModel::kNltv ? model.lambda : model.lambda / model.alpha),
        saliency_(model.kind == SaliencyModel::kNltv ? 0 : 1 / (model.alpha * model.alpha)),
        delta_(model.delta),
        a_(saliency_ * delta_ * delta_ - fidelity_),
        b_(saliency_ * delta_ - fidelity_ * control),
        incoming_(graph.value),
        dual_(graph.value.size()),
        ahead_(start),
        divergence_(start.size()) {
    // A longer primal step than 1 / |a| would overshoot the quadratic's minimum.
    const float longest = 1 / std::max(std::abs(a_), 1e-6F);
    if (model.as_published) {
      const bool plain = model.kind == SaliencyModel::kNltv;
      primal_step_ = plain ? 0.3F / fidelity_ : std::min(0.3F, longest);
      dual_step_ = plain ? 0.3F * fidelity_ : 0.33F;
      const std::vector<int> reverse = reverse_edges(graph);
      for (std::size_t edge = 0; edge < reverse.size(); ++edge) {
        if (reverse[edge] < 0) incoming_[edge] = 0;
      }
      return;
    }
    // Condat (2013): it converges if 1 / primal - dual |grad|^2 > |a| / 2, and the squared norm of
    // the gradient is at most twice the greatest degree.
    extrapolation_ = 1;
    primal_step_ = std::min(0.2F, longest);
    dual_step_ =
        0.99F * (1 / primal_step_ - std::abs(a_) / 2) / (2 * std::max(degrees(graph).max(), 1e-6F));
  }

  void step(Values& u) {
    divergence_ = 0;
    for (int p = 0; p < graph_.vertices(); ++p) {
      float length = 0;
      for (int edge = graph_.first[p]; edge < graph_.first[p + 1]; ++edge) {
        const float dual = dual_[edge] + dual_step_ * gradient(graph_, ahead_, p, edge);
        dual_[edge] = dual;
        length += dual * dual;
      }
      const float shrink = 1 / std::sqrt(std::max(length, 1.0F));
      float outgoing = 0;
      for (int edge = graph_.first[p]; edge < graph_.first[p + 1]; ++edge) {
        const float dual = dual_[edge] *= shrink;
        outgoing += graph_.value[edge] * dual;
        divergence_[graph_.target[edge]] -= incoming_[edge] * dual;
      }
      divergence_[p] += outgoing;
    }
    for (int p = 0; p < graph_.vertices(); ++p) {
      const float next =
          std::clamp(u[p] + primal_step_ * (a_ * u[p] + divergence_[p] - b_[p]), 0.0F, 1.0F);
      ahead_[p] = next + extrapolation_ * (next - u[p]);
      u[p] = next;
    }
  }

  double energy(const Values& u) const {
    double total = 0;
    for (int p = 0; p < graph_.vertices(); ++p) {
      double length = 0;
      for (int edge = graph_.first[p]; edge < graph_.first[p + 1]; ++edge) {
        length += std::pow(gradient(graph_, u, p, edge), 2);
      }
      total += std::sqrt(length) + fidelity_ / 2 * std::pow(u[p] - control_[p], 2) -
               saliency_ / 2 * std::pow(1 - delta_ * u[p], 2);
    }
    return total;
  }

 private:
  const Graph& graph_;
  const Values& control_;
  float fidelity_;
  float saliency_;
  float delta_;
  float a_;
  Values b_;
  std::vector<float> incoming_;  ///< What an edge counts for in the divergence at its target.
  std::vector<float> dual_;
  Values ahead_;
  Values divergence_;
  float primal_step_ = 0;
  float dual_step_ = 0;
  float extrapolation_ = 0;
};

/// lambda |grad u|_0 + |u - v|^2 / 2 by ADMM, on the constraint that the gradient equals the jumps.
class SparseGradient {
 public:
  SparseGradient(const Graph& graph, const Values& control, const Model& model)
      : graph_(graph),
        control_(control),
        lambda_(model.lambda),
        degree_(degrees(graph)),
        multiplier_(graph.value.size()),
        jump_(graph.value.size()) {}

  void step(Values& u) {
    const float threshold = 2 * lambda_ / kPenalty;
    for_each_edge([&](int p, int edge) {
      const float wanted = gradient(graph_, u, p, edge) + multiplier_[edge];
      jump_[edge] = wanted * wanted > threshold ? wanted : 0;
    });
    // The quadratic in u is diagonally dominant, so Jacobi's method solves it.
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      Values slope = u - control_;
      for_each_edge([&](int p, int edge) {
        const float pull = kPenalty * graph_.value[edge] *
                           (gradient(graph_, u, p, edge) + multiplier_[edge] - jump_[edge]);
        slope[graph_.target[edge]] += pull;
        slope[p] -= pull;
      });
      u = clamped(u - kDamping * slope / (1.0F + kPenalty * degree_));
    }
    for_each_edge(
        [&](int p, int edge) { multiplier_[edge] += gradient(graph_, u, p, edge) - jump_[edge]; });
  }

  /// A gradient counts as zero when it would not show in an 8-bit map.
  double energy(const Values& u) const {
    int jumps = 0;
    for_each_edge(
        [&](int p, int edge) { jumps += std::abs(gradient(graph_, u, p, edge)) > 1.0F / 255; });
    return lambda_ * static_cast<double>(jumps) + Values((u - control_) * (u - control_)).sum() / 2;
  }

 private:
  static constexpr float kPenalty = 1;
  static constexpr float kDamping = 0.8F;
  static constexpr int kSweeps = 4;

  template <class Body>
  void for_each_edge(const Body& body) const {
    for (int p = 0; p < graph_.vertices(); ++p) {
      for (int edge = graph_.first[p]; edge < graph_.first[p + 1]; ++edge) body(p, edge);
    }
  }

  const Graph& graph_;
  const Values& control_;
  float lambda_;
  Values degree_;
  std::vector<float> multiplier_;
  std::vector<float> jump_;
};

template <class Method>
Solution iterate(Method method, const Values& start, const Model& model, bool want_energy,
                 const Context& context) {
  Solution solution{start};
  std::vector<double>& energy = solution.energy;
  const bool watch = want_energy || model.tolerance;
  if (watch) energy.push_back(method.energy(solution.u));
  while (solution.iterations < model.iterations) {
    throw_if_cancelled(context);
    method.step(solution.u);
    ++solution.iterations;
    if (!watch) continue;
    const double before = energy.back();
    energy.push_back(method.energy(solution.u));
    if (model.tolerance && std::abs(energy.back() - before) <= *model.tolerance) break;
  }
  return solution;
}

}  // namespace

Solution solve(const Graph& graph, const Values& control, const Values& start, const Model& model,
               bool want_energy, const Context& context) {
  [[maybe_unused]] const FlushDenormals flush;
  if (model.kind == SaliencyModel::kNll0) {
    return iterate(SparseGradient(graph, control, model), start, model, want_energy, context);
  }
  return iterate(TotalVariation(graph, control, start, model), start, model, want_energy, context);
}

}  // namespace smalti::salient
