#include "methods/saliency/graph/graph.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace smalti::salient {
namespace {

/// A square matrix of bits.
class Links {
 public:
  explicit Links(int count)
      : count_(count), words_((count + 63) / 64), bits_(words_ * (count + 1)) {}

  void add(int p, int q) { bits_[p * words_ + q / 64] |= std::uint64_t{1} << (q % 64); }
  /// A spare row, which is no vertex.
  int spare() const { return count_; }
  void add_row(int p, const Links& other, int q) {
    for (std::size_t i = 0; i < words_; ++i) bits_[p * words_ + i] |= other.bits_[q * words_ + i];
  }

  /// Without loops.
  Graph graph() && {
    Graph result;
    for (int p = 0; p < count_; ++p) bits_[p * words_ + p / 64] &= ~(std::uint64_t{1} << (p % 64));
    for (int p = 0, edge = 0; p < count_; ++p) {
      // Room for any row: counting the bits first would take longer.
      if (std::ssize(result.target) < edge + count_) result.target.resize(2 * (edge + count_));
      for (std::size_t i = 0; i < words_; ++i) {
        for (std::uint64_t word = bits_[p * words_ + i]; word != 0; word &= word - 1) {
          result.target[edge++] = static_cast<int>(64 * i) + std::countr_zero(word);
        }
      }
      result.first.push_back(edge);
    }
    result.target.resize(result.first.back());
    return result;
  }

 private:
  int count_;
  std::size_t words_;
  std::vector<std::uint64_t> bits_;
};

}  // namespace

std::vector<int> reverse_edges(const Graph& graph) {
  std::vector<int> reverse(graph.target.size(), -1);
  for (int p = 0; p < graph.vertices(); ++p) {
    for (int edge = graph.first[p]; edge < graph.first[p + 1]; ++edge) {
      const int q = graph.target[edge];
      for (int back = graph.first[q]; back < graph.first[q + 1]; ++back) {
        reverse[edge] = graph.target[back] == p ? back : reverse[edge];
      }
    }
  }
  return reverse;
}

Graph adjacency(const Connection& connection) {
  Links links(connection.count);
  for (const auto [p, q] : connection.contacts) {
    links.add(p, q);
    links.add(q, p);
  }
  return std::move(links).graph();
}

std::vector<float> edge_lengths(const Graph& graph, const Plane<float>& features) {
  std::vector<std::array<float, 4>> points(graph.vertices());
  for (int i = 0; i < features.height(); ++i) {
    for (int p = 0; p < graph.vertices(); ++p) points[p].at(i) = features.row(i)[p];
  }
  std::vector<float> lengths(graph.target.size());
  for (int p = 0; p < graph.vertices(); ++p) {
    for (int edge = graph.first[p]; edge < graph.first[p + 1]; ++edge) {
      std::array<float, 4> step = points[graph.target[edge]];
      for (int i = 0; i < 4; ++i) step[i] = (step[i] - points[p][i]) * (step[i] - points[p][i]);
      lengths[edge] = (step[0] + step[2]) + (step[1] + step[3]);
    }
  }
  for (float& length : lengths) length = std::sqrt(length);
  return lengths;
}

Graph closed_by_border(const Graph& adjacent, int hops, const Values& border,
                       const Plane<float>& features) {
  const int count = adjacent.vertices();
  Links near(count);
  for (int p = 0; p < count; ++p) {
    for (const int q : adjacent.neighbours(p)) near.add(p, q);
    if (border[p] > 0) near.add(near.spare(), p);
  }
  Links links = near;
  for (int p = 0; p < count; ++p) {
    if (border[p] > 0) links.add_row(p, near, near.spare());
    if (hops == 1) continue;
    for (const int q : adjacent.neighbours(p)) links.add_row(p, near, q);
  }
  Graph graph = std::move(links).graph();
  graph.value = edge_lengths(graph, features);
  return graph;
}

}  // namespace smalti::salient
