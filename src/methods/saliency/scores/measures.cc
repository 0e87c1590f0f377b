#include "methods/saliency/scores/measures.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace smalti::saliency_scores {
namespace {

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }
double total(const Histogram& counts) { return std::reduce(counts.begin(), counts.end()); }

Histogram sum(Histogram a, const Histogram& b) {
  for (int level = 0; level < 256; ++level) a[level] += b[level];
  return a;
}

/// Of the stretched map. A flat one has a variance of exactly 0.
struct Moments {
  double count;
  double mean;
  double variance;
};

Moments moments(const Histogram& counts, const Stretch& stretch) {
  const double count = total(counts);
  double first = 0;
  for (int level = 0; level < 256; ++level) first += counts[level] * level;
  const double mean = ratio(first, count);
  double second = 0;
  for (int level = 0; level < 256; ++level) second += counts[level] * std::pow(level - mean, 2);
  const double range = stretch.high - stretch.low;
  return {count, (mean - stretch.low) / range, ratio(second, count - 1) / (range * range)};
}

/// The pixels that a threshold selects, out of all.
struct Selection {
  double object;
  double background;
  double hits = 0;
  double false_alarms = 0;

  double precision() const { return ratio(hits, hits + false_alarms); }
  double recall() const { return ratio(hits, object); }
  double f() const { return f_measure(precision(), recall()); }
  double dice() const { return ratio(2 * hits, hits + false_alarms + object); }

  double e() const {
    const double pixels = object + background;
    const double selected = hits + false_alarms;
    const auto enhanced = [&](int map, int truth) {
      const double a = map - selected / pixels;
      const double b = truth - object / pixels;
      return std::pow(1 + 2 * a * b / (a * a + b * b + kEpsilon), 2) / 4;
    };
    double aligned = object == 0 ? pixels - selected : selected;
    if (object > 0 && background > 0) {
      aligned = hits * enhanced(1, 1) + false_alarms * enhanced(1, 0) +
                (object - hits) * enhanced(0, 1) + (background - false_alarms) * enhanced(0, 0);
    }
    return aligned / std::max(pixels - 1, 1.0);
  }
};

double structural_similarity(const Region& region, const Stretch& stretch) {
  const Moments map = moments(sum(region.background, region.object), stretch);
  const Moments object = moments(region.object, stretch);
  const double truth_mean = ratio(object.count, map.count);
  const double truth_variance = ratio(object.count * (1 - truth_mean), map.count - 1);
  const double covariance = ratio(object.count * (object.mean - map.mean), map.count - 1);
  const double above = 4 * map.mean * truth_mean * covariance;
  const double below =
      (map.mean * map.mean + truth_mean * truth_mean) * (map.variance + truth_variance);
  return below == 0 ? 1 : above / (below + kEpsilon);
}

double s_measure(const Quarters& quarters, const Stretch& stretch, const Moments& object,
                 const Moments& background) {
  if (object.count == 0) return 1 - background.mean;
  if (background.count == 0) return object.mean;
  const auto likeness = [](double mean, double variance) {
    return 2 * mean / (mean * mean + 1 + std::sqrt(variance));
  };
  double weighted = object.count * likeness(object.mean, object.variance) +
                    background.count * likeness(1 - background.mean, background.variance);
  for (const Region& quarter : quarters) {
    const double pixels = total(quarter.background) + total(quarter.object);
    weighted += pixels * structural_similarity(quarter, stretch);
  }
  return std::max(0.0, weighted / (2 * (object.count + background.count)));
}

Region merge(const Quarters& quarters) {
  Region whole;
  for (const Region& quarter : quarters) {
    whole = {sum(whole.background, quarter.background), sum(whole.object, quarter.object)};
  }
  return whole;
}

}  // namespace

double f_measure(double precision, double recall, double beta_squared) {
  return ratio((1 + beta_squared) * precision * recall, beta_squared * precision + recall);
}

Stretch stretch_of(const Quarters& quarters) {
  const Region whole = merge(quarters);
  const Histogram counts = sum(whole.background, whole.object);
  Stretch stretch;
  while (counts[stretch.low] == 0) ++stretch.low;
  while (counts[stretch.high] == 0) --stretch.high;
  return stretch.low < stretch.high ? stretch : Stretch{};
}

SaliencyScores score_counts(const Quarters& quarters, const Stretch& stretch) {
  const Region whole = merge(quarters);
  const Moments object = moments(whole.object, stretch);
  const Moments background = moments(whole.background, stretch);
  const double pixels = object.count + background.count;

  // Lowers a threshold: adds the levels from `level` down, for as long as their values pass.
  const auto extend = [&](Selection& selection, int& level, const auto& passes) {
    for (; level >= stretch.low && passes(stretch(level)); --level) {
      selection.hits += whole.object[level];
      selection.false_alarms += whole.background[level];
    }
  };
  const auto select = [&](const auto& passes) {
    Selection selection{object.count, background.count};
    int level = stretch.high;
    extend(selection, level, passes);
    return selection;
  };

  SaliencyScores scores{.images = 1};
  Selection selection{object.count, background.count};
  for (int threshold = 255, level = stretch.high; threshold >= 0; --threshold) {
    extend(selection, level, [&](double value) { return value * 255 >= threshold; });
    scores.precision[threshold] = selection.precision();
    scores.recall[threshold] = selection.recall();
    scores.f_per_image[threshold] = selection.f();
    scores.e_measure[threshold] = selection.e();
  }

  const double mean = (object.count * object.mean + background.count * background.mean) / pixels;
  const Selection adaptive = select([&](double value) { return value >= std::min(2 * mean, 1.0); });
  scores.adaptive_precision = adaptive.precision();
  scores.adaptive_recall = adaptive.recall();
  scores.adaptive_f = adaptive.f();
  scores.adaptive_e = adaptive.e();

  scores.mae = (object.count * (1 - object.mean) + background.count * background.mean) / pixels;
  scores.dice = select([](double value) { return value > 0.5; }).dice();
  scores.s_measure = s_measure(quarters, stretch, object, background);
  return scores;
}

}  // namespace smalti::saliency_scores
