#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/image_checks.h"
#include "methods/saliency/scores/measures.h"

namespace smalti {
namespace {

using namespace saliency_scores;

/// Where a pixel's centre falls between two pixels of another size of image.
struct Tap {
  int before;
  int after;
  float share;
};

Tap tap(int position, int size, int from_size) {
  const double place = std::clamp((position + 0.5) * from_size / size - 0.5, 0.0, from_size - 1.0);
  const int before = static_cast<int>(place);
  return {before, std::min(before + 1, from_size - 1), static_cast<float>(place - before)};
}

Image<std::uint8_t> resize(Plane from, int width, int height) {
  std::vector<Tap> columns(width);
  for (int x = 0; x < width; ++x) columns[x] = tap(x, width, from.width);
  const auto mix = [](float a, float b, float share) { return a + share * (b - a); };
  Image<std::uint8_t> resized(width, height);
  std::vector<float> line(from.width);
  for (int y = 0; y < height; ++y) {
    const Tap row = tap(y, height, from.height);
    std::transform(from.row(row.before), from.row(row.before) + from.width, from.row(row.after),
                   line.begin(), [&](float a, float b) { return mix(a, b, row.share) + 0.5F; });
    std::ranges::transform(columns, resized.row(y), [&](const Tap& column) {
      return mix(line[column.before], line[column.after], column.share);
    });
  }
  return resized;
}

/// The size of the top left quarter, which ends with the object's centroid.
std::pair<int, int> first_quarter(Plane truth) {
  std::vector<std::uint32_t> in_column(truth.width);
  double count = 0;
  double sum_y = 0;
  for (int y = 0; y < truth.height; ++y) {
    const std::uint8_t* const row = truth.row(y);
    std::uint32_t in_row = 0;
    for (int x = 0; x < truth.width; ++x) {
      in_column[x] += is_object(row[x]);
      in_row += is_object(row[x]);
    }
    count += in_row;
    sum_y += 1.0 * in_row * y;
  }
  if (count == 0) return {truth.width, truth.height};
  double sum_x = 0;
  for (int x = 0; x < truth.width; ++x) sum_x += 1.0 * in_column[x] * x;
  return {std::lrint(sum_x / count) + 1, std::lrint(sum_y / count) + 1};
}

Region count_levels(Plane map, Plane truth, int left, int top, int right, int bottom) {
  // Neighbours mostly share a level. In separate tables, their counts do not wait for each other.
  constexpr int kTables = 4;
  std::uint32_t tables[kTables][2][256] = {};
  for (int y = top; y < bottom; ++y) {
    const std::uint8_t* const levels = map.row(y);
    const std::uint8_t* const mask = truth.row(y);
    int x = left;
    for (; x + kTables <= right; x += kTables) {
      for (int i = 0; i < kTables; ++i) ++tables[i][is_object(mask[x + i])][levels[x + i]];
    }
    for (; x < right; ++x) ++tables[0][is_object(mask[x])][levels[x]];
  }
  Region region;
  for (const auto& table : tables) {
    for (int level = 0; level < 256; ++level) {
      region.background[level] += table[0][level];
      region.object[level] += table[1][level];
    }
  }
  return region;
}

}  // namespace

double curve_mean(const ThresholdCurve& curve) {
  return std::accumulate(curve.begin(), curve.end(), 0.0) / static_cast<double>(curve.size());
}

double curve_max(const ThresholdCurve& curve) { return std::ranges::max(curve); }

ThresholdCurve SaliencyScores::f_thesis() const {
  ThresholdCurve f{};
  std::ranges::transform(precision, recall, f.begin(),
                         [](double p, double r) { return f_measure(p, r); });
  return f;
}

void SaliencyScores::add(const SaliencyScores& other) {
  if (other.images == 0) return;
  images += other.images;
  const double share = static_cast<double>(other.images) / images;
  const auto blend = [&](double mean, double value) { return mean + share * (value - mean); };
  using S = SaliencyScores;
  for (const auto curve : {&S::precision, &S::recall, &S::f_per_image, &S::e_measure}) {
    std::ranges::transform(this->*curve, other.*curve, (this->*curve).begin(), blend);
  }
  for (const auto value : {&S::adaptive_precision, &S::adaptive_recall, &S::adaptive_f,
                           &S::adaptive_e, &S::mae, &S::dice, &S::s_measure, &S::weighted_f}) {
    this->*value = blend(this->*value, other.*value);
  }
}

SaliencyScores score_saliency(Plane map, Plane truth) {
  require_image(map, 1, "the map");
  require_image(truth, 1, "the true mask");
  Image<std::uint8_t> resized;
  if (map.width != truth.width || map.height != truth.height) {
    resized = resize(map, truth.width, truth.height);
    map = resized;
  }
  const auto [x, y] = first_quarter(truth);
  const Quarters quarters{count_levels(map, truth, 0, 0, x, y),
                          count_levels(map, truth, x, 0, map.width, y),
                          count_levels(map, truth, 0, y, x, map.height),
                          count_levels(map, truth, x, y, map.width, map.height)};
  const Stretch stretch = stretch_of(quarters);
  SaliencyScores scores = score_counts(quarters, stretch);
  scores.weighted_f = weighted_f(map, truth, stretch);
  return scores;
}

}  // namespace smalti
