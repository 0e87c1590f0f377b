#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <vector>

#include "core/box.h"
#include "core/execution.h"
#include "smalti/error.h"
#include "smalti/synthesis_scores.h"

namespace smalti {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Sums body(0), body(1), ... in that order, so that rounding does not depend on the threads.
template <class Body>
auto ordered_sum(const Context& context, std::size_t count, const Body& body) {
  using Sum = decltype(body(0));
  std::vector<Sum> parts(count);
  parallel_for(count, [&](std::size_t i) {
    throw_if_cancelled(context);
    parts[i] = body(i);
  });
  Sum total{};
  for (const Sum& part : parts) total += part;
  return total;
}

struct Pair {
  VolumeView result;
  VolumeView truth;
  std::optional<MaskView> mask;

  bool inside(std::size_t i) const { return !mask || mask->data[i] != 0; }

  // Calls add(sum, result, truth) for each voxel inside the mask.
  template <class Sum, class Add>
  Sum sum(const Context& context, const Add& add) const {
    constexpr std::size_t kBlock = 1 << 16;
    const std::size_t total = voxel_count(truth.size);
    return ordered_sum(context, (total + kBlock - 1) / kBlock, [&](std::size_t block) {
      Sum part{};
      for (std::size_t i = block * kBlock, end = std::min(i + kBlock, total); i < end; ++i) {
        if (inside(i)) add(part, result.data[i], truth.data[i]);
      }
      return part;
    });
  }
};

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

// Sums of two values, a and b, and of their products.
struct Moments {
  double a = 0, b = 0, aa = 0, bb = 0, ab = 0;

  static Moments of(double x, double y) { return {x, y, x * x, y * y, x * y}; }
  void add(const Moments& m, double sign) {
    a += sign * m.a;
    b += sign * m.b;
    aa += sign * m.aa;
    bb += sign * m.bb;
    ab += sign * m.ab;
  }
  void operator+=(const Moments& m) { add(m, 1); }
};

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

struct Range {
  float low = 0;
  float high = 0;

  double width() const { return static_cast<double>(high) - low; }
  double above_low(float value) const {
    return static_cast<double>(std::min(std::max(value, low), high)) - low;
  }
};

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

struct Mean {
  double sum = 0;
  std::size_t count = 0;

  void operator+=(const Mean& other) {
    sum += other.sum;
    count += other.count;
  }
  std::optional<double> value() const {
    return count > 0 ? std::optional(sum / static_cast<double>(count)) : std::nullopt;
  }
};

// Slides a window of `length` along `count` items: add(i, 1) as one enters, add(i, -1) as it
// leaves, and full(centre) each time the window is full.
template <class Add, class Full>
void slide(int count, int length, const Add& add, const Full& full) {
  for (int i = 0; i < count; ++i) {
    add(i, 1.0);
    if (i < length - 1) continue;
    full(i - length / 2);
    add(i - length + 1, -1.0);
  }
}

// The SSIM of the windows that lie within the box and are centred inside the mask.
Mean ssim_within(const Box& box, const Extent& window, const Pair& pair, Range range) {
  const auto n = static_cast<double>(voxel_count(window));
  const double c1 = std::pow(0.01 * range.width() * n, 2);
  const double c2 = std::pow(0.03 * range.width(), 2) * n * (n - 1);
  const int width = box.size[0];
  const auto row_start = [&](int y, int z) {
    return voxel_index(pair.truth.size, box.origin[0], box.origin[1] + y, box.origin[2] + z);
  };

  Mean mean;
  std::vector<Moments> plane(static_cast<std::size_t>(width) * box.size[1]);
  std::vector<Moments> row(width);
  const auto add_slice = [&](int z, double sign) {
    for (int y = 0; y < box.size[1]; ++y) {
      Moments* sums = &plane[y * width];
      for (std::size_t i = row_start(y, z), end = i + width; i < end; ++i, ++sums) {
        if (!pair.inside(i)) continue;
        sums->add(
            Moments::of(range.above_low(pair.result.data[i]), range.above_low(pair.truth.data[i])),
            sign);
      }
    }
  };
  const auto add_row = [&](int y, double sign) {
    for (int x = 0; x < width; ++x) row[x].add(plane[y * width + x], sign);
  };
  const auto score_row = [&](std::size_t start) {
    Moments m;
    slide(
        width, window[0], [&](int x, double sign) { m.add(row[x], sign); },
        [&](int x) {
          if (!pair.inside(start + x)) return;
          const double product = m.a * m.b;
          const double squares = m.a * m.a + m.b * m.b;
          mean += {(2 * product + c1) * (2 * (n * m.ab - product) + c2) /
                       ((squares + c1) * (n * (m.aa + m.bb) - squares + c2)),
                   1};
        });
  };
  slide(box.size[2], window[2], add_slice, [&](int z) {
    std::ranges::fill(row, Moments{});
    slide(box.size[1], window[1], add_row, [&](int y) { score_row(row_start(y, z)); });
  });
  return mean;
}

std::optional<double> ssim(const Pair& pair, Range range, const Context& context) {
  const Extent& size = pair.truth.size;
  Extent radius;
  Extent window;
  for (int i = 0; i < 3; ++i) {
    radius[i] = std::min(3, (size[i] - 1) / 2);
    window[i] = 2 * radius[i] + 1;
  }
  if (voxel_count(window) == 1 || range.width() == 0) return std::nullopt;
  constexpr int kTile = 48;  // Along y and z. A tile's plane of sums stays in the cache.
  const int across = (size[1] + kTile - 1) / kTile;
  const int down = (size[2] + kTile - 1) / kTile;
  return ordered_sum(context, across * down,
                     [&](std::size_t tile) {
                       const auto i = static_cast<int>(tile);
                       const Box centres{{0, i % across * kTile, i / across * kTile},
                                         {size[0], kTile, kTile}};
                       return ssim_within(centres.grown(radius).clipped(size), window, pair, range);
                     })
      .value();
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
