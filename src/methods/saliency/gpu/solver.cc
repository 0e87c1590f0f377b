#include "methods/saliency/gpu/solver.h"

#include <cstring>
#include <numeric>

#include "core/execution.h"
#include "methods/saliency/gpu/kernels.h"
#include "methods/saliency/graph/schemes.h"

namespace smalti::salient {
namespace {

/// As solver.cl's. The defaults make its formulas NLL0's.
struct Problem {
  int vertices;
  int edges;
  int sparse;
  int watch;
  float tolerance;
  float lambda;
  float fidelity = 1;
  float saliency = 0;
  float delta = 0;
  float a = -1;
  float primal_step = 0;
  float dual_step = 0;
  float extrapolation = 0;
};

/// Joins each vertex to the edges that enter it and have a weight.
Graph incoming_edges(const Graph& graph, const std::vector<float>& weights) {
  Graph incoming{.first = std::vector<int>(graph.first.size())};
  const int edges = graph.first.back();
  for (int edge = 0; edge < edges; ++edge) incoming.first[graph.target[edge]] += weights[edge] != 0;
  std::partial_sum(incoming.first.begin(), incoming.first.end(), incoming.first.begin());
  incoming.target.resize(incoming.first.back());
  for (int edge = edges - 1; edge >= 0; --edge) {
    if (weights[edge] != 0) incoming.target[--incoming.first[graph.target[edge]]] = edge;
  }
  return incoming;
}

/// Arrays of ints and floats, one after another, for one upload.
template <class... Arrays>
std::vector<int> pack(const Arrays&... arrays) {
  std::vector<int> words((arrays.size() + ...));
  int* next = words.data();
  const auto append = [&](const auto& array) {
    if (array.size() > 0) std::memcpy(next, &array[0], array.size() * sizeof(int));
    next += array.size();
  };
  (append(arrays), ...);
  return words;
}

/// With its unknowns in local memory, if they fit.
gpu::Kernel solver_for(gpu::Device& device, int unknowns) {
  const std::size_t energies =
      2 * sizeof(float) * (solver_group_size(device.limits()) + kEnergyParts);
  const std::size_t all = energies + sizeof(float) * unknowns;
  // Past 48 KB CUDA takes it from the cache.
  const bool fits = all <= std::min<std::size_t>(device.limits().local_memory, 48 << 10);
  gpu::Kernel kernel =
      fits ? device.state<SolverKernel<true>>().solve : device.state<SolverKernel<false>>().solve;
  kernel.local_memory = fits ? all : energies;
  return kernel;
}

}  // namespace

Solution solve_on(gpu::Device& device, const Graph& graph, const Values& control,
                  const Values& start, const Model& model, bool want_energy,
                  const Context& context) {
  const int n = graph.vertices();
  const int edges = graph.first.back();
  const bool sparse = model.kind == SaliencyModel::kNll0;
  const bool watch = want_energy || model.tolerance;
  Problem problem{
      n, edges, sparse, watch, static_cast<float>(model.tolerance.value_or(-1)), model.lambda};
  Graph incoming;
  if (sparse) {
    incoming = incoming_edges(graph, graph.value);
  } else {
    const PrimalDual scheme(graph, model);
    problem.fidelity = scheme.fidelity;
    problem.saliency = scheme.saliency;
    problem.delta = scheme.delta;
    problem.a = scheme.a;
    problem.primal_step = scheme.primal_step;
    problem.dual_step = scheme.dual_step;
    problem.extrapolation = scheme.extrapolation;
    incoming = incoming_edges(graph, scheme.incoming);
  }
  const std::vector<int> words =
      pack(graph.first, graph.target, graph.value, control, sparse ? degrees(graph) : Values(n),
           incoming.first, incoming.target, start);
  const int at = static_cast<int>(words.size()) - n;
  const int unknowns = 2 * n + (sparse ? 3 : 2) * edges;
  const gpu::Buffer given = room_for<int>(device, at + unknowns);
  device.upload(given, words);

  const gpu::Kernel kernel = solver_for(device, unknowns);
  const int most = std::min(model.iterations, (1 << 23) / (edges + 1024) + 1);
  std::vector<float> found(n + 2 + (watch ? 2 * (most + 1) : 0));
  const gpu::Buffer results = room_for<float>(device, found.size());
  Solution solution;
  for (bool settled = false; !settled;) {
    throw_if_cancelled(context);
    const int resumed = solution.iterations > 0;
    device.launch(kernel, 1, given, results, problem, at, unknowns, resumed,
                  std::min(most, model.iterations - solution.iterations));
    device.download(results, found);
    const auto done = static_cast<int>(found[n]);
    for (int i = resumed; watch && i <= done; ++i) {
      solution.energy.push_back(double{found[n + 2 + 2 * i]} + found[n + 3 + 2 * i]);
    }
    solution.iterations += done;
    settled = found[n + 1] != 0 || solution.iterations == model.iterations;
  }
  solution.u = Values(found.data(), n);
  return solution;
}

}  // namespace smalti::salient
