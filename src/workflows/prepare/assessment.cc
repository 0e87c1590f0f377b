#include "workflows/prepare/assessment.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "core/statistics.h"
#include "workflows/prepare/cell.h"
#include "workflows/prepare/descent.h"
#include "workflows/prepare/metric.h"

namespace smalti {
namespace {

// Each limit lies well outside the range of genuine pairs: see docs/synthesis.md.
constexpr double kMostSizeRatio = 2.5;
constexpr double kLeastOverlap = 0.35;
constexpr double kLeastAgreement = 0.65;
constexpr double kMostStretch = 1.6;
constexpr double kChanceBetweenSubjects = 0.1;
constexpr double kChanceAcrossContrasts = 0.25;

/// One image's values at some points.
struct Readings {
  void add(const Pyramid& pyramid, const Point& voxel) {
    compared.push_back(Cell(pyramid.levels[kMiddle].view(), voxel).value());
    plain.push_back(Cell(pyramid.plain.view(), voxel).value());
  }

  std::vector<float> compared;
  std::vector<float> plain;
};

/// Both images' values at those samples that land within the moving mask.
struct Pairs {
  Pairs(const std::vector<Sample>& samples, const Pyramid& from, const Pyramid& to,
        const Affine& map) {
    const Affine to_fixed = from.plain.grid.to_world.inverse();
    const Affine to_moving = to.plain.grid.to_world.inverse() * map;
    for (const Sample& sample : samples) {
      const Point voxel = to_moving(sample.position);
      if (!covers(to.inside.grid.size, voxel)) continue;
      ++in_view;
      if (nearest(to.inside.view(), voxel) == 0) continue;
      ++count;
      fixed.add(from, to_fixed(sample.position));
      moving.add(to, voxel);
    }
  }

  double in_view = 0;  // How many landed within the moving image, air included.
  double count = 0;
  Readings fixed;
  Readings moving;
};

double similarity(const Pairs& body, Contrasts contrasts) {
  if (contrasts == Contrasts::kSame) {
    return std::max(correlation(body.fixed.compared, body.moving.compared), 0.0);
  }
  // The correlation that would carry as much information (Linfoot, 1957).
  const double nats = compare(Metric::kInformation, body.fixed.compared, body.moving.compared);
  return std::sqrt(1 - std::exp(-2 * std::max(nats, 0.0)));
}

/// The mean of two correlations, with and without the darkest points. Bone and sinuses are dark in
/// every sequence, so they flatter another sequence; but they are most of the detail in a flat one.
double resemblance(const Pairs& core) {
  if (core.count == 0) return 0;
  constexpr float kDark = 0.3F;  // Of the median.
  const auto darkest = [&](std::vector<float> values) { return kDark * median(values); };
  const float fixed_limit = darkest(core.fixed.plain);
  const float moving_limit = darkest(core.moving.plain);
  std::vector<float> fixed;
  std::vector<float> moving;
  for (std::size_t i = 0; i < core.fixed.plain.size(); ++i) {
    if (core.fixed.plain[i] < fixed_limit || core.moving.plain[i] < moving_limit) continue;
    fixed.push_back(core.fixed.compared[i]);
    moving.push_back(core.moving.compared[i]);
  }
  return (correlation(fixed, moving) + correlation(core.fixed.compared, core.moving.compared)) / 2;
}

std::optional<std::string> failure(const Registration& result, const Pairs& body, Contrasts kind,
                                   double size_ratio) {
  const bool subjects = kind == Contrasts::kSame;
  // Right headers can place a small part within the whole; a search cannot.
  const bool searched = subjects || result.displacement > 0;
  if (searched && size_ratio > kMostSizeRatio) {
    return fmt::format("one scan's subject is {:.1f} times as wide as the other's", size_ratio);
  }
  if (auto apart = overlap_failure(result)) return apart;
  if (const auto [least, most] = stretch_range(result.to_moving);
      least < 1 / kMostStretch || most > kMostStretch) {
    return fmt::format("the best fit needs an implausible scale, from {:.2f} to {:.2f}", least,
                       most);
  }
  if (result.similarity < (subjects ? kChanceBetweenSubjects : kChanceAcrossContrasts)) {
    return fmt::format("the best fit is no better than chance (similarity {:.2f})",
                       result.similarity);
  }
  if (subjects && body.count < kLeastAgreement * body.in_view) {
    return fmt::format("the outlines differ: {:.0f}% of one subject falls in the other's air",
                       100 * (1 - body.count / body.in_view));
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> overlap_failure(const Registration& result) {
  if (result.overlap >= kLeastOverlap) return std::nullopt;
  return fmt::format("the scans overlap by only {:.0f}%", 100 * result.overlap);
}

Registration assess(const FixedImage& fixed, const Pyramid& moving, const Shape& moving_shape,
                    const Affine& map) {
  const Pairs body(fixed.body, fixed.pyramid, moving, map);
  Registration result;
  result.to_moving = map;
  result.displacement = distance(fixed.body, map, {});
  if (body.count > 0) {
    const double shared = fixed.shape.volume * body.count / static_cast<double>(fixed.body.size());
    const double smaller = std::min(fixed.shape.volume, moving_shape.volume / map.determinant());
    result.overlap = std::clamp(shared / smaller, 0.0, 1.0);
    result.similarity = similarity(body, fixed.contrasts);
    result.resemblance = resemblance(Pairs(fixed.core, fixed.pyramid, moving, map));
  }
  const auto [small, large] = std::minmax(fixed.shape.radius, moving_shape.radius);
  result.failure = failure(result, body, fixed.contrasts, large / small);
  return result;
}

}  // namespace smalti
