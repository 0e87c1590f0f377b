#include "workflows/prepare/metric.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace smalti {
namespace {

struct Moments {
  Moments(const std::vector<float>& fixed, const std::vector<float>& moving) {
    double f_sum = 0;
    double m_sum = 0;
    double ff = 0;
    double mm = 0;
    double fm = 0;
#pragma omp simd reduction(+ : f_sum, m_sum, ff, mm, fm)
    for (std::size_t i = 0; i < fixed.size(); ++i) {
      const double f = fixed[i];
      const double m = moving[i];
      f_sum += f;
      m_sum += m;
      ff += f * f;
      mm += m * m;
      fm += f * m;
    }
    const double count = std::max(static_cast<double>(fixed.size()), 1.0);
    fixed_mean = f_sum / count;
    moving_mean = m_sum / count;
    constexpr double kFlat = 1e-9;
    fixed_deviation = std::sqrt(ff / count - fixed_mean * fixed_mean + kFlat);
    moving_deviation = std::sqrt(mm / count - moving_mean * moving_mean + kFlat);
    r = (fm / count - fixed_mean * moving_mean) / (fixed_deviation * moving_deviation);
  }

  double fixed_mean;
  double moving_mean;
  double fixed_deviation;
  double moving_deviation;
  double r;
};

double linear_information(const std::vector<float>& fixed, const std::vector<float>& moving,
                          std::vector<float>* slopes) {
  const Moments m(fixed, moving);
  // The excess over 1 keeps a perfect match finite.
  const double unexplained = 1.001 - m.r * m.r;
  if (slopes != nullptr) {
    const double gain = std::abs(m.r) / (unexplained * m.moving_deviation);
    const auto a = static_cast<float>(gain / m.fixed_deviation);
    const auto b = static_cast<float>(gain * m.r / m.moving_deviation);
    const auto c = static_cast<float>(a * m.fixed_mean - b * m.moving_mean);
    for (std::size_t i = 0; i < fixed.size(); ++i) (*slopes)[i] = a * fixed[i] - b * moving[i] - c;
  }
  return std::copysign(0.5 * std::log(1.001 / unexplained), m.r);
}

double mutual_information(const std::vector<float>& fixed, const std::vector<float>& moving,
                          std::vector<float>* slopes) {
  // Few samples in many bins would find information in noise.
  constexpr int kMostBins = 32;
  const auto count = static_cast<double>(fixed.size());
  const int bins = std::clamp(static_cast<int>(std::sqrt(count) / 3), 4, kMostBins);
  const float scale = static_cast<float>(bins) - 0.01F;
  std::array<std::array<double, kMostBins + 2>, kMostBins> joint{};
  // A moving value spreads over three columns by a quadratic B-spline, which has a derivative.
  const auto place = [&](std::size_t i) {
    const float position = moving[i] * scale;
    const auto column = static_cast<int>(position);
    return std::pair(&joint[static_cast<int>(fixed[i] * scale)][column],
                     position - static_cast<float>(column));
  };
  for (std::size_t i = 0; i < fixed.size(); ++i) {
    const auto [cells, t] = place(i);
    cells[0] += 0.5F * (1 - t) * (1 - t);
    cells[1] += 0.5F + t * (1 - t);
    cells[2] += 0.5F * t * t;
  }

  std::array<double, kMostBins> rows{};
  std::array<double, kMostBins + 2> columns{};
  for (int f = 0; f < bins; ++f) {
    for (int m = 0; m < bins + 2; ++m) {
      rows[f] += joint[f][m];
      columns[m] += joint[f][m];
    }
  }
  double information = 0;
  for (int f = 0; f < bins; ++f) {
    for (int m = 0; m < bins + 2; ++m) {
      if (joint[f][m] <= 0) continue;
      const double pointwise = std::log(joint[f][m] * count / (rows[f] * columns[m]));
      information += joint[f][m] * pointwise / count;
      joint[f][m] = pointwise;
    }
  }
  if (slopes == nullptr) return information;
  for (std::size_t i = 0; i < fixed.size(); ++i) {
    const auto [cells, t] = place(i);
    (*slopes)[i] = scale * ((1 - t) * (cells[1] - cells[0]) + t * (cells[2] - cells[1]));
  }
  return information;
}

}  // namespace

double compare(Metric metric, const std::vector<float>& fixed, const std::vector<float>& moving,
               std::vector<float>* slopes) {
  if (slopes != nullptr) slopes->resize(fixed.size());
  return metric == Metric::kCorrelation ? linear_information(fixed, moving, slopes)
                                        : mutual_information(fixed, moving, slopes);
}

double correlation(const std::vector<float>& fixed, const std::vector<float>& moving) {
  return Moments(fixed, moving).r;
}

}  // namespace smalti
