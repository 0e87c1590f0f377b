// True nuclei do not overlap. So a detection's centre lies in at most one, and its intersection
// over union exceeds a half with at most one: each detection has one possible partner, and the
// largest one-to-one matching gives every true nucleus the best of those that chose it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <unordered_map>

#include "methods/nuclei/scores/ellipse_pixels.h"
#include "smalti/error.h"
#include "smalti/nuclei_scores.h"

namespace smalti {
namespace {

struct Truth {
  std::int64_t pixels = 0;
  double best_iou = 0;
  /// Of the detections centred in it, the best one's IoU and its area in pixels.
  double centred_iou = -1;
  double centred_area = 0;
};

std::optional<double> ratio(double part, std::int64_t whole) {
  return whole > 0 ? std::optional(part / static_cast<double>(whole)) : std::nullopt;
}

std::optional<double> median(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

void check(const Nucleus& n, std::size_t index, LabelView truth) {
  if (!std::isfinite(n.x + n.y + n.semi_major + n.semi_minor + n.angle) || n.semi_major <= 0 ||
      n.semi_minor <= 0) {
    throw InputError(fmt::format("nucleus {} is not an ellipse", index + 1));
  }
  const double reach = std::max(n.semi_major, n.semi_minor);
  if (n.x < -reach || n.y < -reach || n.x > truth.width + reach || n.y > truth.height + reach) {
    throw InputError(fmt::format("nucleus {} is at ({}, {}), outside the truth's {} x {} pixels",
                                 index + 1, n.x, n.y, truth.width, truth.height));
  }
}

std::map<std::uint32_t, Truth> measure(LabelView labels) {
  std::map<std::uint32_t, Truth> truths;
  for (int y = 0; y < labels.height; ++y) {
    for (int x = 0, end = 0; x < labels.width; x = end) {
      while (end < labels.width && labels(end, y) == labels(x, y)) ++end;
      if (labels(x, y) != 0) truths[labels(x, y)].pixels += end - x;
    }
  }
  return truths;
}

double area_in_pixels(const Nucleus& n) { return std::numbers::pi * n.semi_major * n.semi_minor; }

void offer(const Nucleus& n, LabelView labels, std::map<std::uint32_t, Truth>& truths) {
  std::unordered_map<std::uint32_t, std::int64_t> shared;
  std::int64_t covered = 0;
  EllipsePixels(n).for_each(labels.width, labels.height, [&](int x, int y, double) {
    ++covered;
    if (labels(x, y) != 0) ++shared[labels(x, y)];
  });
  const bool inside = n.x >= 0 && n.y >= 0 && n.x < labels.width && n.y < labels.height;
  const std::uint32_t centre = inside ? labels(static_cast<int>(n.x), static_cast<int>(n.y)) : 0;
  if (centre != 0) shared.try_emplace(centre, 0);
  for (const auto& [label, pixels] : shared) {
    Truth& truth = truths[label];
    const double iou = ratio(pixels, covered + truth.pixels - pixels).value_or(0);
    truth.best_iou = std::max(truth.best_iou, iou);
    if (label == centre && iou > truth.centred_iou) {
      truth.centred_iou = iou;
      truth.centred_area = area_in_pixels(n);
    }
  }
}

}  // namespace

NucleiScores score_nuclei(std::span<const Nucleus> nuclei, LabelView truth,
                          std::optional<PixelSize> pixel) {
  if (truth.channels != 1) throw InputError("a label image has one channel");
  if (pixel && !(pixel->x > 0 && pixel->y > 0)) throw InputError("a pixel's size must be above 0");
  NucleiScores scores{.images = 1, .detections = std::ssize(nuclei)};
  std::map<std::uint32_t, Truth> truths = measure(truth);
  for (std::size_t i = 0; i < nuclei.size(); ++i) {
    check(nuclei[i], i, truth);
    offer(nuclei[i], truth, truths);
    if (pixel) scores.detected_areas.push_back(area_in_pixels(nuclei[i]) * pixel->x * pixel->y);
  }
  for (const auto& [label, one] : truths) {
    const bool found = one.centred_iou >= 0;
    ++scores.truths;
    if (found) {
      ++scores.found;
      scores.area_ratios.push_back(one.centred_area / static_cast<double>(one.pixels));
    }
    if (one.best_iou > 0.5) {
      ++scores.outlined;
      scores.iou_sum += one.best_iou;
    }
    if (!pixel) continue;
    const double area = static_cast<double>(one.pixels) * pixel->x * pixel->y;
    scores.true_areas.push_back(area);
    auto& size = *std::ranges::lower_bound(scores.sizes, area, {}, &NucleiScores::SizeClass::limit);
    ++size.truths;
    size.found += found ? 1 : 0;
  }
  return scores;
}

void NucleiScores::add(const NucleiScores& other) {
  images += other.images;
  detections += other.detections;
  truths += other.truths;
  found += other.found;
  outlined += other.outlined;
  iou_sum += other.iou_sum;
  for (const auto list :
       {&NucleiScores::area_ratios, &NucleiScores::detected_areas, &NucleiScores::true_areas}) {
    (this->*list).insert((this->*list).end(), (other.*list).begin(), (other.*list).end());
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    sizes[i].truths += other.sizes[i].truths;
    sizes[i].found += other.sizes[i].found;
  }
}

std::optional<double> NucleiScores::SizeClass::recall() const { return ratio(found, truths); }
std::optional<double> NucleiScores::precision() const { return ratio(found, detections); }
std::optional<double> NucleiScores::recall() const { return ratio(found, truths); }
std::optional<double> NucleiScores::f1() const { return ratio(2 * found, detections + truths); }
std::optional<double> NucleiScores::area_ratio() const { return median(area_ratios); }

std::optional<double> NucleiScores::f1_iou() const {
  return ratio(2 * outlined, detections + truths);
}

std::optional<double> NucleiScores::panoptic_quality() const {
  return ratio(2 * iou_sum, detections + truths);
}

std::optional<double> NucleiScores::median_area_ratio() const {
  const std::optional<double> detected = median(detected_areas);
  const std::optional<double> actual = median(true_areas);
  return detected && actual ? std::optional(*detected / *actual) : std::nullopt;
}

}  // namespace smalti
