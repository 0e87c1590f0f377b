// Directed graphs on superpixels, in compressed rows.
#pragma once

#include <span>
#include <vector>

#include "methods/saliency/slic/connect.h"
#include "methods/saliency/values.h"

namespace smalti::salient {

struct Graph {
  std::vector<int> first{0};  ///< Each vertex's first edge, and then the number of edges.
  std::vector<int> target;
  std::vector<float> value;  ///< Of each edge; whoever makes the graph says what it means.

  int vertices() const { return static_cast<int>(first.size()) - 1; }
  std::span<const int> neighbours(int p) const {
    return {target.data() + first[p], target.data() + first[p + 1]};
  }
  void end_vertex() { first.push_back(static_cast<int>(target.size())); }
};

/// For each edge, the one that runs the other way, or -1.
std::vector<int> reverse_edges(const Graph& graph);

/// Joins, both ways, the superpixels that touch. It has no values.
Graph adjacency(const Connection& connection);

/// The distance between the ends of each edge. The features, at most 4, have a column for each
/// vertex.
std::vector<float> edge_lengths(const Graph& graph, const Plane<float>& features);

/// Joins what is within `hops` (1 or 2) edges, and also all the vertices on the border to each
/// other. The values are edge_lengths().
Graph closed_by_border(const Graph& adjacent, int hops, const Values& border,
                       const Plane<float>& features);

}  // namespace smalti::salient
