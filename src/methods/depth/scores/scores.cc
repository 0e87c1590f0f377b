#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "core/execution.h"
#include "core/image_checks.h"
#include "core/option_types.h"
#include "methods/depth/scores/render.h"
#include "smalti/depth_scores.h"
#include "smalti/error.h"

namespace smalti {
namespace {

struct Sums {
  std::int64_t pixels = 0;
  std::int64_t missing = 0;
  std::int64_t bad = 0;
  std::int64_t edge_pixels = 0;
  std::int64_t edge_bad = 0;
  std::int64_t view_samples = 0;
  double absolute_error = 0;
  double squared_error = 0;
  double view_squared_error = 0;

  void operator+=(const Sums& other) {
    pixels += other.pixels;
    missing += other.missing;
    bad += other.bad;
    edge_pixels += other.edge_pixels;
    edge_bad += other.edge_bad;
    view_samples += other.view_samples;
    absolute_error += other.absolute_error;
    squared_error += other.squared_error;
    view_squared_error += other.view_squared_error;
  }
};

template <class T>
void require_like_truth(ImageView<const T> image, int most_channels, const char* what,
                        ImageView<const float> truth) {
  require_image(image, most_channels, what);
  if (image.width == truth.width && image.height == truth.height) return;
  throw InputError(fmt::format("{} is {} x {} pixels, but the truth is {} x {}", what, image.width,
                               image.height, truth.width, truth.height));
}

/// A frame, with the rule for what counts in it.
struct Pair : DepthScoreFrame {
  bool is_reading(float value) const { return std::isfinite(value) && (bits > 0 || value > 0); }
  bool is_scored(int x, int y) const {
    return (mask.data == nullptr || mask(x, y) != 0) && is_reading(truth(x, y));
  }
};

/// The options, with nothing left open.
struct Scale {
  double peak;
  double bad;
  double edge;
  DepthMeaning meaning;
  /// In the view, a pixel moves by this times its disparity, or this over its distance.
  float shift;
};

/// Nothing if the frame has no pixel to score.
std::optional<Scale> settle_scale(const Pair& pair, const DepthScoreOptions& options) {
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (int y = 0; y < pair.truth.height; ++y) {
    for (int x = 0; x < pair.truth.width; ++x) {
      if (!pair.is_scored(x, y)) continue;
      if (pair.truth(x, y) > 0) least = std::min<double>(least, pair.truth(x, y));
      most = std::max<double>(most, pair.truth(x, y));
    }
  }
  if (std::isinf(most)) return std::nullopt;
  const bool coded = pair.bits > 0;
  const double peak = options.peak.value_or(coded ? (1 << pair.bits) - 1 : most);
  const DepthMeaning meaning =
      options.meaning.value_or(coded ? DepthMeaning::kDisparity : DepthMeaning::kDistance);
  const double shift = options.shift.value_or(pair.truth.width / 20.0);
  return Scale{
      peak, options.bad.value_or(peak / 255), options.edge.value_or(8 * peak / 255), meaning,
      static_cast<float>(meaning == DepthMeaning::kDisparity ? shift / peak : shift * least)};
}

/// 1 where an edge of the truth lies within `radius` pixels in the same row.
Image<std::uint8_t> find_edges(const Pair& pair, double step, int radius) {
  const int width = pair.truth.width;
  const int height = pair.truth.height;
  Image<std::uint8_t> near(width, height);
  parallel_for(height, [&](int y) {
    std::uint8_t* row = near.row(y);
    std::fill_n(row, width, 0);
    int marked = 0;
    for (int x = 0; x < width; ++x) {
      const auto jumps_to = [&](int u, int v) {
        return u >= 0 && u < width && v >= 0 && v < height &&
               std::abs(pair.truth(u, v) - pair.truth(x, y)) > step && pair.is_scored(u, v);
      };
      if ((jumps_to(x - 1, y) || jumps_to(x + 1, y) || jumps_to(x, y - 1) || jumps_to(x, y + 1)) &&
          pair.is_scored(x, y)) {
        const int end = std::min(x + radius + 1, width);
        std::fill(row + std::max(x - radius, marked), row + end, 1);
        marked = end;
      }
    }
  });
  return near;
}

Sums compare_row(const Pair& pair, int y, const Image<std::uint8_t>& edges, int radius,
                 double threshold) {
  const int width = pair.truth.width;
  std::vector<std::uint8_t> near(width);
  const int last = std::min(y + radius, edges.height() - 1);
  for (int v = std::max(y - radius, 0); v <= last; ++v) {
    std::transform(near.begin(), near.end(), edges.row(v), near.begin(), std::bit_or<>());
  }
  Sums sums;
  for (int x = 0; x < width; ++x) {
    if (!pair.is_scored(x, y)) continue;
    bool bad = true;
    if (pair.is_reading(pair.result(x, y))) {
      const double error = std::abs(static_cast<double>(pair.result(x, y)) - pair.truth(x, y));
      sums.absolute_error += error;
      sums.squared_error += error * error;
      bad = error > threshold;
    } else {
      ++sums.missing;
    }
    ++sums.pixels;
    sums.bad += bad ? 1 : 0;
    sums.edge_pixels += near[x];
    sums.edge_bad += bad ? near[x] : 0;
  }
  return sums;
}

/// The views are compared where the truth's shows a scored pixel.
Sums compare_views(const Pair& pair, int y, const Scale& scale) {
  const auto render = [&](ImageView<const float> depth) {
    std::vector<float> shifts(depth.width, std::numeric_limits<float>::quiet_NaN());
    for (int x = 0; x < depth.width; ++x) {
      const float value = depth(x, y);
      if (!pair.is_scored(x, y) || !pair.is_reading(value)) continue;
      shifts[x] =
          scale.meaning == DepthMeaning::kDisparity ? scale.shift * value : scale.shift / value;
    }
    return depth_scores::render_row(pair.guide.row(y), pair.guide.channels, shifts);
  };
  const auto by_result = render(pair.result);
  const auto by_truth = render(pair.truth);
  Sums sums;
  for (std::size_t x = 0; x < by_truth.size(); ++x) {
    if (!by_truth[x].drawn) continue;
    for (int c = 0; c < 3; ++c) {
      const double error = by_result[x].colour[c] - by_truth[x].colour[c];
      sums.view_squared_error += error * error;
    }
    sums.view_samples += 3;
  }
  return sums;
}

double ratio(double sum, std::int64_t count) { return sum / static_cast<double>(count); }

double psnr(double peak, double mean_squared_error) {
  if (mean_squared_error == 0) return std::numeric_limits<double>::infinity();
  return 10 * std::log10(peak * peak / mean_squared_error);
}

}  // namespace

OptionTable option_table(DepthScoreOptions& options) {
  constexpr double kLarge = 1e30;
  return {
      integer_option("bits", "Take the samples for coded depth of so many bits: 0 is a value",
                     options.bits, 8, 16),
      number_option("peak", "PSNR's peak; by default the top level, or a sensor's largest truth",
                    options.peak, 1 / kLarge, kLarge),
      number_option("bad", "A larger error makes a pixel bad; by default, peak / 255", options.bad,
                    0, kLarge),
      number_option("edge", "A larger step in the truth is an edge; by default, 8 peak / 255",
                    options.edge, 0, kLarge),
      integer_option("edge-radius", "How many pixels from an edge count as near it",
                     options.edge_radius, 0, 100),
      choice_option<DepthMeaning>(
          "meaning", "For the view; by default, disparity if coded and distance if from a sensor",
          options.meaning,
          {{"disparity", DepthMeaning::kDisparity}, {"distance", DepthMeaning::kDistance}}),
      number_option("shift",
                    "How many pixels the view moves what is nearest; by default, width / 20",
                    options.shift, 0, 1e6),
  };
}

struct DepthScorer::State {
  DepthScoreOptions options;
  Context context;
  std::optional<Scale> scale;
  std::int64_t frames = 0;
  Sums sums;
};

DepthScorer::DepthScorer(const DepthScoreOptions& options, const Context& context)
    : state_(std::make_unique<State>(State{options, context})) {
  validate(option_table(state_->options));
}

DepthScorer::~DepthScorer() = default;

void DepthScorer::add(const DepthScoreFrame& frame) {
  require_image(frame.truth, 1, "the truth");
  require_like_truth(frame.result, 1, "the result", frame.truth);
  if (frame.mask.data != nullptr) require_like_truth(frame.mask, 1, "the mask", frame.truth);
  if (frame.guide.data != nullptr) require_like_truth(frame.guide, 4, "the guide", frame.truth);
  const DepthScoreOptions& options = state_->options;
  Pair pair{frame};
  pair.bits = options.bits.value_or(frame.bits);
  if (pair.bits != 0 && (pair.bits < 8 || pair.bits > 16)) {
    reject_option("bits", "0, or from 8 to 16", std::to_string(pair.bits));
  }
  ++state_->frames;
  std::optional<Scale>& settled = state_->scale;
  if (!settled) settled = settle_scale(pair, options);
  if (!settled) return;
  const Scale& scale = *settled;

  std::vector<Sums> rows(frame.truth.height);
  run_job(state_->context, [&] {
    const Image<std::uint8_t> edges = find_edges(pair, scale.edge, options.edge_radius);
    parallel_for(rows.size(), [&](int y) {
      rows[y] = compare_row(pair, y, edges, options.edge_radius, scale.bad);
      if (frame.guide.data != nullptr) rows[y] += compare_views(pair, y, scale);
    });
  });
  for (const Sums& row : rows) state_->sums += row;
}

DepthScores DepthScorer::scores() const {
  const std::optional<Scale>& scale = state_->scale;
  const Sums& sums = state_->sums;
  if (!scale) throw InputError("there is no pixel to score: the truth has none inside the mask");
  DepthScores scores{state_->frames, sums.pixels, sums.edge_pixels,
                     sums.missing,   scale->peak, scale->bad};
  if (const std::int64_t compared = sums.pixels - sums.missing; compared > 0) {
    scores.psnr = psnr(scores.peak, ratio(sums.squared_error, compared));
    scores.rmse = std::sqrt(ratio(sums.squared_error, compared));
    scores.mae = ratio(sums.absolute_error, compared);
  }
  scores.bad_percent = ratio(100.0 * sums.bad, sums.pixels);
  if (sums.edge_pixels > 0) {
    scores.bad_near_edges_percent = ratio(100.0 * sums.edge_bad, sums.edge_pixels);
  }
  if (sums.view_samples > 0) {
    scores.view_psnr = psnr(255, ratio(sums.view_squared_error, sums.view_samples));
  }
  return scores;
}

DepthScores score_depth(const DepthScoreFrame& frame, const DepthScoreOptions& options,
                        const Context& context) {
  DepthScorer scorer(options, context);
  scorer.add(frame);
  return scorer.scores();
}

}  // namespace smalti
