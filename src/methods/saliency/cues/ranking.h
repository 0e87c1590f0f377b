// Manifold ranking (Yang et al., 2013): spreading values over a graph of similar neighbours.
#pragma once

#include <vector>

#include "methods/saliency/graph/graph.h"

namespace smalti::salient {

/// A symmetric matrix whose entries lie near the diagonal, or its factors L D L^T.
struct Envelope {
  /// The row past each column's last entry. It never falls from one column to the next.
  std::vector<int> end;
  /// Entry (row, column) is entries[origin[column] + row]. Each column is stored from the vector
  /// that holds its diagonal to kOverhang past its end, with zeros outside the envelope.
  std::vector<std::ptrdiff_t> origin;
  Plane<float> entries;
  std::vector<float> diagonal;  ///< D.

  /// Columns come in panels of this many, which have one end and are updated together.
  static constexpr int kPanel = 4;
  static constexpr int kOverhang = 4 * kMaxLanes;
  float* column(int j) { return entries.row(0) + origin[j]; }
  const float* column(int j) const { return entries.row(0) + origin[j]; }
};

/// Solves (D - alpha W) x = y, where W has the graph's values, and D their sums at each vertex.
class Ranking {
 public:
  /// The graph is symmetric, and no vertex is alone. Vertices are eliminated in the order of
  /// `depth`, which is quick if edges join only vertices of about the same depth.
  Ranking(const Graph& graph, float alpha, const Values& depth);

  /// The x for each y. Several at once are quicker than one by one.
  std::vector<Values> operator()(std::vector<Values> ys) const;

 private:
  std::valarray<std::size_t> order_;
  Envelope factors_;
};

}  // namespace smalti::salient
