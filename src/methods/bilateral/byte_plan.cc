#include "methods/bilateral/byte_plan.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace smalti::bilateral_filter {
namespace {

/// Lists the quads, and returns each table's spatial weight; nothing if the taps do not mirror.
std::optional<std::vector<double>> find_quads(const SpatialWeights& f, BytePlan& plan) {
  std::map<double, int> tables;
  std::vector<double> weights;
  for (int dy = 1; dy <= f.radius(); ++dy) {
    for (int dx = 0; dx <= f.radius(); ++dx) {
      const double weight = f(dx, dy);
      const double second = dx == 0 ? f(dy, 0) : f(-dx, dy);
      const double third = dx == 0 ? f(-dy, 0) : f(dx, -dy);
      if (second != weight || third != weight || f(-dx, -dy) != weight) return std::nullopt;
      if (weight * BytePlan::kOne < BytePlan::kFineUnit / 2) continue;  // Its tables would be 0.
      const auto [table, is_new] = tables.try_emplace(weight, weights.size());
      if (is_new) weights.push_back(weight);
      plan.quads.push_back({dx, dy, table->second});
    }
  }
  return weights;
}

struct ErrorBound {
  double sum = 0;
  double total = 0;
};

/// For tables of this length, whose weights are rounded by at most `rounding`.
ErrorBound bound_error(const DirectJob& job, int length, double rounding) {
  const int radius = job.spatial.radius();
  double all_spatial = -job.spatial(0, 0);
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) all_spatial += job.spatial(dx, dy);
  }
  const std::vector<float>& g = job.range.weights;
  const bool plain = job.images.plain();
  ErrorBound rounded;
  ErrorBound cut;
  for (int distance = 0; distance < static_cast<int>(g.size()); ++distance) {
    const double held = g[std::min(distance, length - 1)];
    const double step = plain ? std::min(distance, 255) : 255;
    rounded.sum = std::max(rounded.sum, std::min(rounding, held * BytePlan::kOne) * step);
    cut.total = std::max(cut.total, std::abs(g[distance] - held));
    cut.sum = std::max(cut.sum, std::abs(g[distance] - held) * step);
  }
  const double taps = 4.0 * radius * (radius + 1);
  return {taps * rounded.sum + all_spatial * BytePlan::kOne * cut.sum,
          taps * rounding + all_spatial * BytePlan::kOne * cut.total};
}

/// Whether every pixel is within the tolerance. A pixel moves by at most 255 times the share of the
/// weight that is not its own, which puts the worst case at one of the two extremes of that share.
bool always_holds(const ErrorBound& bound, double centre_weight) {
  return bound.sum <= BytePlan::kTolerance * centre_weight &&
         bound.total * 255 <= BytePlan::kTolerance * centre_weight;
}

void fill_tables(const std::vector<double>& spatial, const float* g, bool refine, BytePlan& plan) {
  constexpr int kWidth = sizeof(BytePlan::Digits);
  const int parts = plan.length / kWidth;
  plan.tables.resize(spatial.size() * 2 * parts);
  plan.fine_tables.resize(refine ? plan.tables.size() : 0);
  for (std::size_t table = 0; table < spatial.size(); ++table) {
    const double scale = spatial[table] * BytePlan::kOne;
    for (int part = 0; part < parts; ++part) {
      BytePlan::Digits digits[4];
      for (int i = 0; i < kWidth; ++i) {
        const double exact = scale * g[part * kWidth + i];
        const auto whole = static_cast<int>(exact + 0.5);  // NOLINT(*-roundings): not negative
        const int rest = static_cast<int>((exact - whole) / BytePlan::kFineUnit + 255.5) - 255;
        digits[0].at[i] = static_cast<std::uint8_t>(whole >> 8);
        digits[1].at[i] = static_cast<std::uint8_t>(whole);
        digits[2].at[i] = static_cast<std::uint8_t>(std::max(rest, 0));
        digits[3].at[i] = static_cast<std::uint8_t>(std::max(-rest, 0));
      }
      for (int digit = 0; digit < 2; ++digit) {
        const std::size_t index = (2 * table + digit) * parts + part;
        plan.tables[index] = digits[digit];
        if (refine) plan.fine_tables[index] = digits[2 + digit];
      }
    }
  }
}

}  // namespace

std::optional<BytePlan> BytePlan::make(const DirectJob& job) {
  if (!job.is_whole_bytes() || job.spatial.radius() > kLargestByteRadius) {
    return std::nullopt;
  }
  BytePlan plan;
  plan.centre_weight = static_cast<float>(kOne * job.spatial(0, 0) * job.range.weights[0]);
  const std::optional<std::vector<double>> spatial = find_quads(job.spatial, plan);
  if (!spatial || plan.centre_weight < 1) return std::nullopt;
  for (const int length : {128, 256}) {
    if (!always_holds(bound_error(job, length, kFineUnit / 2), plan.centre_weight)) continue;
    const ErrorBound coarse = bound_error(job, length, 0.5);
    plan.length = length;
    plan.sum_error = static_cast<float>(coarse.sum);
    plan.total_error = static_cast<float>(coarse.total);
    fill_tables(*spatial, job.range.weights.data(), !always_holds(coarse, plan.centre_weight),
                plan);
    return plan;
  }
  return std::nullopt;
}

}  // namespace smalti::bilateral_filter
