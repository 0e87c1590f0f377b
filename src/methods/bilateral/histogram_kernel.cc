// Sliding the histograms. All that slides is whole numbers, so tiles change no result.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "methods/bilateral/histogram.h"
#include "methods/bilateral/vector_buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/bilateral/histogram_kernel.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smalti::bilateral_filter::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

/// Eq. 2 in 16-bit fixed point: a histogram holds counts alone.
class Counts {
 public:
  using Column = std::uint8_t;
  using Window = std::int16_t;

  explicit Counts(const HistogramJob& job) : job_(job) {
    std::vector<double> moments(job.weights.size());
    double largest = 1;
    for (std::size_t i = 0; i < moments.size(); ++i) {
      moments[i] = job.weights[i] * job.steps[i];
      largest = std::max(largest, std::abs(moments[i]));
    }
    weights_ = Table(job.weights, kOne);
    moments_ = Table(moments, kOne / largest);
    moment_unit_ = static_cast<float>(largest);
    rounding_ = 0.5F * static_cast<float>((2 * job.radius + 1) * (2 * job.radius + 1));
  }

  int size() const { return job_.bins.padded(); }

  template <class Cell>
  void add(Cell* histogram, int x, int y, int times) const {
    histogram[job_.levels.row(y)[x] >> Bins::kPhaseBits] += times;
  }

  HWY_INLINE float slide(Window* HWY_RESTRICT window, const Column* enters, const Column* leaves,
                         int x, int y) const {
    const hn::Rebind<Column, Shorts> narrow;
    const int index = job_.bins.table_index(job_.levels.row(y)[x]);
    Sums sums = weigh(0, index, [&](int i) HWY_ATTR {
      const auto change = hn::Sub(hn::PromoteTo(Shorts(), hn::Load(narrow, enters + i)),
                                  hn::PromoteTo(Shorts(), hn::Load(narrow, leaves + i)));
      const auto counts = hn::Add(hn::Load(Shorts(), window + i), change);
      hn::Store(counts, Shorts(), window + i);
      return counts;
    });
    float step = moment_unit_ * sums.moment / sums.weight;
    // A pixel unlike most of a large window has so little weight that the tables' rounding tells.
    if (HWY_UNLIKELY(!(rounding_ * (moment_unit_ + std::abs(step)) < 0.49F * sums.weight))) {
      const Sums fine =
          weigh(1, index, [&](int i) HWY_ATTR { return hn::Load(Shorts(), window + i); });
      sums = {sums.weight + fine.weight / kOne, sums.moment + fine.moment / kOne};
      step = sums.weight > 0 ? moment_unit_ * sums.moment / sums.weight : NAN;
    }
    return step;
  }

 private:
  using Shorts = hn::ScalableTag<std::int16_t>;
  static constexpr float kOne = 32767;

  /// Values in fixed point, and what rounding left of them, times kOne.
  struct Table {
    Table() = default;
    Table(const std::vector<double>& values, double scale) {
      for (const double value : values) {
        const double whole = std::round(value * scale);
        digits[0].push_back(static_cast<std::int16_t>(whole));
        digits[1].push_back(static_cast<std::int16_t>(std::round((value * scale - whole) * kOne)));
      }
    }
    std::array<std::vector<std::int16_t>, 2> digits;
  };
  struct Sums {
    float weight;
    float moment;
  };

  template <class CountsAt>
  HWY_INLINE Sums weigh(int digit, int index, const CountsAt& counts_at) const {
    const Shorts d;
    const hn::RepartitionToWide<Shorts> wide;
    const std::int16_t* weights = weights_.digits[digit].data() + index;
    const std::int16_t* moments = moments_.digits[digit].data() + index;
    auto weight = hn::Zero(wide);
    auto moment = hn::Zero(wide);
    for (int i = 0, end = size(); i < end; i += hn::MaxLanes(d)) {
      const auto counts = counts_at(i);
      weight = hn::Add(weight, hn::WidenMulPairwiseAdd(wide, counts, hn::LoadU(d, weights + i)));
      moment = hn::Add(moment, hn::WidenMulPairwiseAdd(wide, counts, hn::LoadU(d, moments + i)));
    }
    return {static_cast<float>(hn::ReduceSum(wide, weight)),
            static_cast<float>(hn::ReduceSum(wide, moment))};
  }

  const HistogramJob& job_;
  Table weights_;
  Table moments_;
  float moment_unit_;
  float rounding_;  ///< The most by which rounding changes a sum.
};

/// A histogram holds each bin's weight, and then the weighted sum of its values.
template <class Integer>
class Totals {
 public:
  using Column = Integer;
  using Window = Integer;

  explicit Totals(const HistogramJob& job)
      : job_(job), weights_(job.weights.begin(), job.weights.end()) {}

  int size() const { return 2 * job_.bins.padded(); }

  void add(Integer* histogram, int x, int y, int times) const {
    const Integer weight = Integer{times} * (job_.trust.data ? job_.trust.row(y)[x] : 1);
    const int bin = job_.levels.row(y)[x] >> Bins::kPhaseBits;
    histogram[bin] += weight;
    histogram[job_.bins.padded() + bin] += weight * job_.values.row(y)[x];
  }

  HWY_INLINE float slide(Window* HWY_RESTRICT window, const Column* enters, const Column* leaves,
                         int x, int y) const {
    const hn::ScalableTag<Integer> di;
    const hn::ScalableTag<Real> d;
    const auto slid = [&](int i) HWY_ATTR {
      const auto sums = hn::Add(hn::Load(di, window + i),
                                hn::Sub(hn::Load(di, enters + i), hn::Load(di, leaves + i)));
      hn::Store(sums, di, window + i);
      return hn::ConvertTo(d, sums);
    };
    const Real* weights = weights_.data() + job_.bins.table_index(job_.levels.row(y)[x]);
    auto total = hn::Zero(d);
    auto sum = hn::Zero(d);
    for (int i = 0, end = job_.bins.padded(); i < end; i += hn::MaxLanes(d)) {
      const auto weight = hn::LoadU(d, weights + i);
      total = hn::MulAdd(weight, slid(i), total);
      sum = hn::MulAdd(weight, slid(end + i), sum);
    }
    const Real all = hn::ReduceSum(d, total);
    if (!(all > 0)) return NAN;
    return static_cast<float>(hn::ReduceSum(d, sum) / all - job_.values.row(y)[x]);
  }

 private:
  using Real = hwy::MakeFloat<Integer>;

  const HistogramJob& job_;
  std::vector<Real> weights_;
};

template <class T>
VectorBuffer<T> zeros(std::size_t count) {
  auto cells = vector_buffer<T>(count);
  std::fill_n(cells.get(), count, 0);
  return cells;
}

/// How often a window covers each index from `first` on, by reflection.
struct Coverage {
  Coverage(int centre, int radius, int size) : first(std::max(centre - radius, 0)) {
    for (int i = centre - radius; i <= centre + radius; ++i) {
      const auto at = static_cast<std::size_t>(reflect(i, size) - first);
      times.resize(std::max(times.size(), at + 1));
      ++times[at];
    }
  }

  int first;
  std::vector<int> times;
};

template <class Histogram>
void filter_tile(const HistogramJob& job, const Histogram& histogram, const Rectangle& tile) {
  const int radius = job.radius;
  const int width = job.levels.width;
  const int height = job.levels.height;
  const std::ptrdiff_t size = histogram.size();
  // Each row starts from the window of the pixel before the tile.
  const Coverage across(tile.x - 1, radius, width);
  const int first = across.first;
  const int end = std::min(tile.x + tile.width + radius + 1, width);
  const auto columns = zeros<typename Histogram::Column>((end - first) * size);
  const auto start = zeros<typename Histogram::Window>(size);
  const auto window = zeros<typename Histogram::Window>(size);
  const auto add_row = [&](int y, int times) {
    for (int x = first; x < end; ++x) histogram.add(&columns[(x - first) * size], x, y, times);
    for (int i = 0; i < static_cast<int>(across.times.size()); ++i) {
      histogram.add(start.get(), first + i, y, times * across.times[i]);
    }
  };
  const Coverage down(tile.y, radius, height);
  for (int i = 0; i < static_cast<int>(down.times.size()); ++i)
    add_row(down.first + i, down.times[i]);

  std::vector<const typename Histogram::Column*> passing;
  for (int x = tile.x - 1 - radius; x < tile.x + tile.width + radius; ++x) {
    passing.push_back(&columns[(reflect(x, width) - first) * size]);
  }
  std::vector<float> steps(tile.width);
  for (int y = tile.y; y < tile.y + tile.height; ++y) {
    if (y > tile.y) {
      add_row(reflect(y - radius - 1, height), -1);
      add_row(reflect(y + radius, height), 1);
    }
    std::copy_n(start.get(), size, window.get());
    for (int i = 0; i < tile.width; ++i) {
      steps[i] =
          histogram.slide(window.get(), passing[i + 2 * radius + 1], passing[i], tile.x + i, y);
    }
    job.write(tile.x, y, steps);
  }
}

template <class Histogram>
std::function<void(const Rectangle&)> kernel_with(const HistogramJob& job) {
  return [&job, histogram = Histogram(job)](const Rectangle& tile) {
    filter_tile(job, histogram, tile);
  };
}

}  // namespace

std::function<void(const Rectangle&)> make_histogram_kernel(const HistogramJob& job) {
  if (job.values.data == nullptr) return kernel_with<Counts>(job);
  const double side = 2 * job.radius + 1;
  // The difference between two columns must fit too.
  const double largest = std::max(side, 2.0) * side * job.largest_term;
  return largest <= std::numeric_limits<std::int32_t>::max()
             ? kernel_with<Totals<std::int32_t>>(job)
             : kernel_with<Totals<std::int64_t>>(job);
}

}  // namespace smalti::bilateral_filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::bilateral_filter {

HWY_EXPORT(make_histogram_kernel);

std::function<void(const Rectangle&)> histogram_kernel(const HistogramJob& job) {
  return HWY_DYNAMIC_DISPATCH(make_histogram_kernel)(job);
}

}  // namespace smalti::bilateral_filter
#endif
