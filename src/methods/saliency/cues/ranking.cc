#include "methods/saliency/cues/ranking.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "simd/denormals.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/saliency/cues/ranking.cc"
#include <hwy/foreach_target.h>

#include "methods/saliency/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::salient::HWY_NAMESPACE {
namespace {

constexpr int kPanel = Envelope::kPanel;
constexpr int kVectors = kLanes >= 16 ? 4 : 2;
static_assert(kVectors * kLanes <= Envelope::kOverhang && kLanes % kPanel == 0);

/// Takes the finished columns, from reach[row] on, out of the panel that starts at column j.
HWY_INLINE void update_panel(Envelope& matrix, const std::vector<int>& reach, int j,
                             float* factors) {
  const hn::FixedTag<float, kPanel> panel;
  for (int k = reach[j]; k < j; ++k) {
    hn::StoreU(hn::Mul(hn::LoadU(panel, matrix.column(k) + j), hn::Set(panel, matrix.diagonal[k])),
               panel, factors + k * kPanel);
  }
  for (int row = j / kLanes * kLanes; row < matrix.end[j]; row += kVectors * kLanes) {
    std::array<Floats, kPanel * kVectors> sums;
    for (int i = 0; i < kPanel * kVectors; ++i) {
      sums[i] = load(matrix.column(j + i / kVectors) + row + i % kVectors * kLanes);
    }
    for (int k = reach[std::max(row, j)]; k < j; ++k) {
      const float* earlier = matrix.column(k) + row;
      for (int i = 0; i < kPanel * kVectors; ++i) {
        sums[i] = hn::NegMulAdd(load(earlier + i % kVectors * kLanes),
                                all(factors[k * kPanel + i / kVectors]), sums[i]);
      }
    }
    for (int i = 0; i < kPanel * kVectors; ++i) {
      store(sums[i], matrix.column(j + i / kVectors) + row + i % kVectors * kLanes);
    }
  }
}

/// Finishes column j, and takes it out of the rest of its panel.
HWY_INLINE void finish_column(Envelope& matrix, int j) {
  float* column = matrix.column(j);
  const int top = j / kLanes * kLanes;
  const int end = matrix.end[j];
  const Floats inverse = all(1 / (matrix.diagonal[j] = column[j]));
  for (int later = j + 1; later % kPanel != 0; ++later) {
    const Floats factor = hn::Mul(all(column[later]), inverse);
    float* other = matrix.column(later);
    for (int row = top; row < end; row += kLanes) {
      store(hn::NegMulAdd(load(column + row), factor, load(other + row)), other + row);
    }
  }
  for (int row = top; row < end; row += kLanes) {
    const auto below = hn::RebindMask(kFloats, hn::Gt(hn::Iota(kInts, row), all(j)));
    store(hn::IfThenElseZero(below, hn::Mul(load(column + row), inverse)), column + row);
  }
}

}  // namespace

/// A finished column holds L's entries below the diagonal, and zeros elsewhere.
void factorise(Envelope& matrix) {
  const int count = static_cast<int>(matrix.end.size());
  // The first column that reaches each row.
  std::vector<int> reach(count);
  for (int row = 0, j = 0; row < count; reach[row++] = j) {
    while (matrix.end[j] <= row) ++j;
  }
  std::vector<float> factors(static_cast<std::size_t>(count) * kPanel);
  matrix.diagonal.resize(count);
  for (int j = 0; j < count; ++j) {
    if (j % kPanel == 0) update_panel(matrix, reach, j, factors.data());
    finish_column(matrix, j);
  }
}

/// In place, on rows that are padded with zeros. Each step waits for the one before it in its row,
/// so the rows take turns.
void substitute(const Envelope& factors, Plane<float>& rows) {
  const int count = static_cast<int>(factors.end.size());
  const std::ptrdiff_t stride = rows.stride();
  float* const first = rows.row(0);
  const float* const last = rows.row(rows.height());
  for (int j = 0; j < count; ++j) {
    const float* column = factors.column(j);
    const int end = factors.end[j];
    for (float* x = first; x != last; x += stride) {
      const Floats known = all(x[j]);
      for (int row = j / kLanes * kLanes; row < end; row += kLanes) {
        store(hn::NegMulAdd(load(column + row), known, load(x + row)), x + row);
      }
    }
  }
  for (int j = count - 1; j >= 0; --j) {
    const float* column = factors.column(j);
    const int top = j / kLanes * kLanes;
    const int bottom = (factors.end[j] - 1) / kLanes * kLanes;
    const auto lane = hn::RebindMask(kFloats, hn::Eq(hn::Iota(kInts, top), all(j)));
    for (float* x = first; x != last; x += stride) {
      Floats total = all(0.0F);
      // Upwards, so that the unknown which was found last is needed last.
      for (int row = bottom; row >= top; row -= kLanes) {
        total = hn::MulAdd(load(column + row), load(x + row), total);
      }
      const Floats found = hn::Sub(all(x[j] / factors.diagonal[j]), hn::SumOfLanes(kFloats, total));
      store(hn::IfThenElse(lane, found, load(x + top)), x + top);
    }
  }
}

}  // namespace smalti::salient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::salient {

HWY_EXPORT(factorise);
HWY_EXPORT(substitute);

Ranking::Ranking(const Graph& graph, float alpha, const Values& depth) : order_(depth.size()) {
  const int count = graph.vertices();
  std::iota(std::begin(order_), std::end(order_), 0);
  std::stable_sort(std::begin(order_), std::end(order_),
                   [&](std::size_t p, std::size_t q) { return depth[p] < depth[q]; });
  std::vector<int> place(count);
  for (int j = 0; j < count; ++j) place[order_[j]] = j;

  int size = 0;
  for (int j = 0, end = 0; j < count; j += Envelope::kPanel) {
    end = std::max(end, j + Envelope::kPanel);
    for (int i = j; i < std::min(j + Envelope::kPanel, count); ++i) {
      for (const int q : graph.neighbours(static_cast<int>(order_[i])))
        end = std::max(end, place[q] + 1);
    }
    const int top = j / kMaxLanes * kMaxLanes;
    for (int i = 0; i < Envelope::kPanel; ++i) {
      factors_.end.push_back(end);
      factors_.origin.push_back(size - top);
      size += padded(end) + Envelope::kOverhang - top;
    }
  }
  factors_.entries = {size, 1};
  factors_.entries.fill(0);
  for (int j = 0; j < count; ++j) {
    float* column = factors_.column(j);
    float degree = 0;
    for (int edge = graph.first[order_[j]]; edge < graph.first[order_[j] + 1]; ++edge) {
      degree += graph.value[edge];
      // What lies above the diagonal lands on it, and is then overwritten. Of max(place, j), GCC
      // would make a branch, which is taken at random.
      column[j + std::max(place[graph.target[edge]] - j, 0)] = -alpha * graph.value[edge];
    }
    column[j] = degree;
  }
  for (int j = count; j < std::ssize(factors_.end); ++j) factors_.column(j)[j] = 1;
  [[maybe_unused]] const FlushDenormals flush;
  HWY_DYNAMIC_DISPATCH(factorise)(factors_);
}

std::vector<Values> Ranking::operator()(std::vector<Values> ys) const {
  Plane<float> xs(static_cast<int>(order_.size()), static_cast<int>(ys.size()));
  xs.fill(0);
  for (int i = 0; i < xs.height(); ++i) {
    for (int j = 0; j < xs.width(); ++j) xs.row(i)[j] = ys[i][order_[j]];
  }
  [[maybe_unused]] const FlushDenormals flush;
  HWY_DYNAMIC_DISPATCH(substitute)(factors_, xs);
  for (int i = 0; i < xs.height(); ++i) ys[i][order_] = row_values(xs, i);
  return ys;
}

}  // namespace smalti::salient
#endif
