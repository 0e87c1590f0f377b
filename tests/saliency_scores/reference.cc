#include "saliency_scores/reference.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

namespace smalti {
namespace {

struct Pixel {
  int x;
  int y;
  double map;
  double truth;
};
using Pixels = std::vector<Pixel>;

double divide(double a, double b) { return b == 0 ? 0 : a / b; }

double mean(const Pixels& pixels, const auto& value) {
  if (pixels.empty()) return 0;
  // About the first value, so that the mean of equal values is exactly that value.
  const double first = value(pixels[0]);
  double sum = 0;
  for (const Pixel& p : pixels) sum += value(p) - first;
  const auto n = static_cast<double>(pixels.size());
  return sum == 0 ? first : (sum + first * n) / n;
}
double map_of(const Pixel& p) { return p.map; }
double truth_of(const Pixel& p) { return p.truth; }

double covariance(const Pixels& pixels, const auto& a, const auto& b) {
  const double mean_a = mean(pixels, a);
  const double mean_b = mean(pixels, b);
  const auto n = static_cast<double>(pixels.size());
  return divide(n * mean(pixels, [&](auto& p) { return (a(p) - mean_a) * (b(p) - mean_b); }),
                n - 1);
}

Pixels where(Pixels pixels, const auto& keep) {
  std::erase_if(pixels, [&](const Pixel& p) { return !keep(p); });
  return pixels;
}

struct Binary {
  double precision;
  double recall;
  double f;
  double dice;
  double e;
};

Binary binary_scores(Pixels pixels, const auto& selected) {
  for (Pixel& p : pixels) p.map = selected(p.map) ? 1 : 0;
  const double map = mean(pixels, map_of);
  const double truth = mean(pixels, truth_of);
  const double both = mean(pixels, [](auto& p) { return p.map * p.truth; });
  const double precision = divide(both, map);
  const double recall = divide(both, truth);
  const double e = mean(pixels, [&](const Pixel& p) {
    if (truth == 0 || truth == 1) return 1 - std::abs(p.map - truth);
    const double a = p.map - map;
    const double b = p.truth - truth;
    return std::pow(2 * a * b / (a * a + b * b) + 1, 2) / 4;
  });
  const auto n = static_cast<double>(pixels.size());
  return {precision, recall, divide(1.3 * precision * recall, 0.3 * precision + recall),
          divide(2 * both, map + truth), e * n / std::max(n - 1, 1.0)};
}

double s_measure(const Pixels& pixels) {
  const double share = mean(pixels, truth_of);
  if (share == 0 || share == 1) return 1 - std::abs(mean(pixels, map_of) - share);
  const Pixels object = where(pixels, truth_of);
  const auto likeness = [](const Pixels& part, double truth) {
    const double m = 1 - std::abs(mean(part, map_of) - truth);
    return 2 * m / (m * m + 1 + std::sqrt(covariance(part, map_of, map_of)));
  };
  double sum = share * likeness(object, 1) +
               (1 - share) * likeness(where(pixels, [](auto& p) { return p.truth == 0; }), 0);
  const double x = std::nearbyint(mean(object, [](auto& p) { return p.x; }));
  const double y = std::nearbyint(mean(object, [](auto& p) { return p.y; }));
  for (int quarter = 0; quarter < 4; ++quarter) {
    const Pixels part =
        where(pixels, [&](auto& p) { return (p.x > x) + 2 * (p.y > y) == quarter; });
    const double a = mean(part, map_of);
    const double b = mean(part, truth_of);
    const double spread = covariance(part, map_of, map_of) + covariance(part, truth_of, truth_of);
    const double similarity =
        spread == 0 ? 1 : 4 * a * b * covariance(part, map_of, truth_of) / (a * a + b * b) / spread;
    sum += similarity * static_cast<double>(part.size()) / static_cast<double>(pixels.size());
  }
  return std::max(sum / 2, 0.0);
}

double weighted_f(const Pixels& pixels, int width, int height) {
  const Pixels object = where(pixels, truth_of);
  if (object.empty()) return 0;
  std::vector<double> nearest_error;
  double wrong = 0;
  for (const Pixel& p : pixels) {
    const Pixel& q = *std::ranges::min_element(object, {}, [&](const Pixel& o) {
      return std::tuple((o.x - p.x) * (o.x - p.x) + (o.y - p.y) * (o.y - p.y), o.x, o.y);
    });
    nearest_error.push_back(1 - q.map);
    wrong += (1 - p.truth) * p.map * (2 - std::pow(0.5, std::hypot(q.x - p.x, q.y - p.y) / 5));
  }
  const auto forgiven = [&](const Pixel& p) {
    double sum = 0;
    double weights = 0;
    for (int y = p.y - 3; y <= p.y + 3; ++y) {
      for (int x = p.x - 3; x <= p.x + 3; ++x) {
        const double weight = std::exp(-std::pow(std::hypot(x - p.x, y - p.y), 2) / 50);
        weights += weight;
        if (x >= 0 && y >= 0 && x < width && y < height)
          sum += weight * nearest_error[y * width + x];
      }
    }
    return std::min(sum / weights, 1 - p.map);
  };
  const double recall = 1 - mean(object, forgiven);
  const double hits = recall * static_cast<double>(object.size());
  const double precision = divide(hits, hits + wrong);
  return divide(2 * precision * recall, precision + recall);
}

}  // namespace

SaliencyScores reference_scores(ImageView<const std::uint8_t> map,
                                ImageView<const std::uint8_t> truth) {
  Pixels pixels;
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) {
      pixels.push_back({x, y, map(x, y) / 255.0, truth(x, y) > 128 ? 1.0 : 0.0});
    }
  }
  const double low = map_of(std::ranges::min(pixels, {}, map_of));
  const double high = map_of(std::ranges::max(pixels, {}, map_of));
  if (high > low) {
    for (Pixel& p : pixels) p.map = (p.map - low) / (high - low);
  }

  SaliencyScores scores{.images = 1};
  for (int t = 0; t < 256; ++t) {
    const Binary at = binary_scores(pixels, [&](double v) { return std::floor(v * 255) >= t; });
    scores.precision[t] = at.precision;
    scores.recall[t] = at.recall;
    scores.f_per_image[t] = at.f;
    scores.e_measure[t] = at.e;
  }
  const double twice = std::min(2 * mean(pixels, map_of), 1.0);
  const Binary adaptive = binary_scores(pixels, [&](double v) { return v >= twice; });
  scores.adaptive_precision = adaptive.precision;
  scores.adaptive_recall = adaptive.recall;
  scores.adaptive_f = adaptive.f;
  scores.adaptive_e = adaptive.e;
  scores.mae = mean(pixels, [](auto& p) { return std::abs(p.map - p.truth); });
  scores.dice = binary_scores(pixels, [](double v) { return v > 0.5; }).dice;
  scores.s_measure = s_measure(pixels);
  scores.weighted_f = weighted_f(pixels, map.width, map.height);
  return scores;
}

}  // namespace smalti
