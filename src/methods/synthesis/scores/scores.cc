#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>

#include "methods/synthesis/scores/ssim.h"
#include "smalti/error.h"
#include "smalti/synthesis_scores.h"

namespace smalti {
namespace {

using namespace synthesis::scoring;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

void require_size(std::string_view name, const Extent& size, const Extent& truth) {
  if (*std::ranges::min_element(truth) < 1) throw InputError("the truth has no voxels");
  if (size == truth) return;
  throw InputError(fmt::format("the {} has {} voxels and the truth {}", name,
                               fmt::join(size, " x "), fmt::join(truth, " x ")));
}

struct Overlap {
  std::size_t sizes = 0;  // |A| + |B|
  std::size_t shared = 0;

  void operator+=(const Overlap& other) {
    sizes += other.sizes;
    shared += other.shared;
  }
  double dice() const { return 2 * static_cast<double>(shared) / static_cast<double>(sizes); }
};

struct Survey {
  std::size_t count = 0;
  double result = 0;
  double truth = 0;
  float low = kInfinity;  // Of the truth.
  float high = -kInfinity;

  void operator+=(const Survey& other) {
    count += other.count;
    result += other.result;
    truth += other.truth;
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

Survey survey(const Pair& pair, const Context& context) {
  const auto found = pair.sum<Survey>(context, [](Survey& sum, float a, float b) {
    sum += {1, a, b, b, b};
  });
  if (found.count == 0) throw InputError("the mask is empty");
  if (!std::isfinite(found.result)) throw InputError("the result has NaN or infinite voxels");
  if (!std::isfinite(found.truth)) throw InputError("the truth has NaN or infinite voxels");
  return found;
}

std::optional<double> correlation(const Pair& pair, const Survey& found, const Context& context) {
  // Taken about the means, rounded to floats: a constant volume then has a variance of exactly 0.
  const auto n = static_cast<double>(found.count);
  const double mean_a = static_cast<float>(found.result / n);
  const double mean_b = static_cast<float>(found.truth / n);
  const auto m = pair.sum<Moments>(
      context, [&](Moments& sum, float a, float b) { sum += Moments::of(a - mean_a, b - mean_b); });
  const double variances = (m.aa - m.a * m.a / n) * (m.bb - m.b * m.b / n);
  if (!(variances > 0)) return std::nullopt;
  return std::clamp((m.ab - m.a * m.b / n) / std::sqrt(variances), -1.0, 1.0);
}

struct Errors {
  double absolute = 0;
  double clipped_squares = 0;
  Overlap bone;

  void operator+=(const Errors& other) {
    absolute += other.absolute;
    clipped_squares += other.clipped_squares;
    bone += other.bone;
  }
};

Errors errors_of(const Pair& pair, Range range, const Context& context) {
  return pair.sum<Errors>(context, [range](Errors& sum, float a, float b) {
    const double clipped = range.above_low(a) - range.above_low(b);
    const std::size_t bone_a = a >= kBoneThreshold ? 1 : 0;
    const std::size_t bone_b = b >= kBoneThreshold ? 1 : 0;
    sum += {std::abs(static_cast<double>(a) - b),
            clipped * clipped,
            {bone_a + bone_b, bone_a & bone_b}};
  });
}

ImageScores score(const Pair& pair, bool ct, const Context& context) {
  require_size("result", pair.result.size, pair.truth.size);
  if (pair.mask) require_size("mask", pair.mask->size, pair.truth.size);
  ImageScores scores;
  run_job(context, [&] {
    const Pair whole{pair.result, pair.truth, {}};
    Survey found = survey(whole, context);
    scores.ncc = scores.whole_ncc = correlation(whole, found, context);
    if (pair.mask) {
      found = survey(pair, context);
      scores.ncc = correlation(pair, found, context);
    }
    const Range range = ct ? Range{kScoredCtLow, kScoredCtHigh} : Range{found.low, found.high};
    const Errors errors = errors_of(pair, range, context);
    const auto n = static_cast<double>(found.count);
    scores.voxels = found.count;
    scores.mae = errors.absolute / n;
    if (errors.clipped_squares > 0) {
      scores.psnr = 10 * std::log10(range.width() * range.width() * n / errors.clipped_squares);
    }
    if (ct && errors.bone.sizes > 0) scores.bone_dice = errors.bone.dice();
    scores.ssim = ssim(pair, range, context);
  });
  return scores;
}

struct LabelOverlaps {
  std::map<int, Overlap> labels;

  void add(float value, std::string_view volume, const Overlap& overlap) {
    if (value == 0) return;
    if (!(std::abs(value) < 0x1p31F) || value != static_cast<float>(static_cast<int>(value))) {
      throw InputError(fmt::format("the {} is not a label map: it holds {}", volume, value));
    }
    labels[static_cast<int>(value)] += overlap;
  }
  void operator+=(const LabelOverlaps& other) {
    for (const auto& [label, overlap] : other.labels) labels[label] += overlap;
  }
};

}  // namespace

ImageScores score_ct(const VolumeView& result, const VolumeView& truth,
                     const std::optional<MaskView>& mask, const Context& context) {
  return score({result, truth, mask}, true, context);
}

ImageScores score_image(const VolumeView& result, const VolumeView& truth,
                        const std::optional<MaskView>& mask, const Context& context) {
  return score({result, truth, mask}, false, context);
}

LabelScores score_labels(const VolumeView& result, const VolumeView& truth,
                         const Context& context) {
  require_size("result", result.size, truth.size);
  LabelOverlaps overlaps;
  run_job(context, [&] {
    overlaps = Pair{result, truth, {}}.sum<LabelOverlaps>(context,
                                                          [](LabelOverlaps& sum, float a, float b) {
                                                            if (a == b)
                                                              return sum.add(b, "truth", {2, 1});
                                                            sum.add(a, "result", {1, 0});
                                                            sum.add(b, "truth", {1, 0});
                                                          });
  });
  LabelScores scores;
  Mean mean;
  for (const auto& [label, overlap] : overlaps.labels) {
    scores.dice[label] = overlap.dice();
    mean += {overlap.dice(), 1};
  }
  scores.mean_dice = mean.value();
  return scores;
}

}  // namespace smalti
