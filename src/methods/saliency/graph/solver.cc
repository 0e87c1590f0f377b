#include "methods/saliency/graph/solver.h"

#include <algorithm>
#include <cmath>

#include "core/execution.h"
#include "methods/saliency/graph/schemes.h"
#include "simd/denormals.h"

namespace smalti::salient {
namespace {

float gradient(const Graph& graph, const Values& u, int p, int edge) {
  return graph.value[edge] * (u[graph.target[edge]] - u[p]);
}

class TotalVariation : PrimalDual {
 public:
  TotalVariation(const Graph& graph, const Values& control, const Values& start, const Model& model)
      : PrimalDual(graph, model),
        graph_(graph),
        control_(control),
        b_(saliency * delta - fidelity * control),
        dual_(graph.value.size()),
        ahead_(start),
        divergence_(start.size()) {}

  void step(Values& u) {
    divergence_ = 0;
    for (int p = 0; p < graph_.vertices(); ++p) {
      float length = 0;
      for (int edge = graph_.first[p]; edge < graph_.first[p + 1]; ++edge) {
        const float dual = dual_[edge] + dual_step * gradient(graph_, ahead_, p, edge);
        dual_[edge] = dual;
        length += dual * dual;
      }
      const float shrink = 1 / std::sqrt(std::max(length, 1.0F));
      float outgoing = 0;
      for (int edge = graph_.first[p]; edge < graph_.first[p + 1]; ++edge) {
        const float dual = dual_[edge] *= shrink;
        outgoing += graph_.value[edge] * dual;
        divergence_[graph_.target[edge]] -= incoming[edge] * dual;
      }
      divergence_[p] += outgoing;
    }
    for (int p = 0; p < graph_.vertices(); ++p) {
      const float next =
          std::clamp(u[p] + primal_step * (a * u[p] + divergence_[p] - b_[p]), 0.0F, 1.0F);
      ahead_[p] = next + extrapolation * (next - u[p]);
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
      total += std::sqrt(length) + fidelity / 2 * std::pow(u[p] - control_[p], 2) -
               saliency / 2 * std::pow(1 - delta * u[p], 2);
    }
    return total;
  }

 private:
  const Graph& graph_;
  const Values& control_;
  Values b_;
  std::vector<float> dual_;
  Values ahead_;
  Values divergence_;
};

class SparseGradient : Admm {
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

  double energy(const Values& u) const {
    int jumps = 0;
    for_each_edge(
        [&](int p, int edge) { jumps += std::abs(gradient(graph_, u, p, edge)) > kLeastJump; });
    return lambda_ * static_cast<double>(jumps) + Values((u - control_) * (u - control_)).sum() / 2;
  }

 private:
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
