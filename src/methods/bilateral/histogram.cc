// The histogram filter's steps: the bins and their tables, and the way to fixed point and back.
#include "methods/bilateral/histogram.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/execution.h"
#include "methods/bilateral/colour.h"
#include "smalti/error.h"

namespace smalti::bilateral_filter {
namespace {

constexpr int kLuma = -1;  // In place of a channel.

Span span_of(const Raster& raster) {
  return raster.sample_bytes == 1 ? Span{0, 255} : finite_span(raster, 0, raster.colours());
}

Bins choose_bins(const Raster& guide, bool from_luma, const Settings& settings) {
  const BilateralOptions& options = settings.options;
  const int count =
      options.bins.value_or(options.preset == Preset::kPaper ? kFewestBins : kMostBins);
  const Span span = span_of(guide);
  Bins bins{count, 1 << Bins::kPhaseBits, span.low,
            std::max((span.high - span.low) / count, 1e-300)};
  if (!guide.is_float()) {
    bins.start -= 0.5;
    bins.width = std::max((span.high - span.low + 1) / count, 1.0);
    // A phase for each value, where that can be had.
    if (!from_luma && bins.width == std::round(bins.width) && bins.width < bins.phases) {
      bins.phases = static_cast<int>(bins.width);
    }
  }
  const bool chosen = options.bins || options.preset == Preset::kPaper;
  const bool has_sigma = !options.range_function && options.range != Falloff::kFlat;
  if (!chosen && has_sigma &&
      bins.width > std::max(settings.sigma_range, guide.is_float() ? 0. : 1.)) {
    throw InputError(
        fmt::format("the guide runs from {:g} to {:g}, so {} bins are too coarse for a sigma-range "
                    "of {:g}; use "
                    "the direct method, or set bins to go on",
                    span.low, span.high, count, settings.sigma_range));
  }
  return bins;
}

void fill_tables(const Settings& settings, HistogramJob& job) {
  const Bins& bins = job.bins;
  job.steps.resize(bins.table_size());
  job.weights.resize(bins.table_size());
  for (int phase = 0; phase < bins.phases; ++phase) {
    double* steps = &job.steps[bins.table_index(phase)];
    double* weights = &job.weights[bins.table_index(phase)];
    double largest = std::numeric_limits<double>::min();
    for (int i = 1 - bins.count; i < bins.count; ++i) {
      steps[i] = (i + 0.5 - (phase + 0.5) / bins.phases) * bins.width;
      weights[i] = settings.range_weight(std::abs(steps[i]));
      largest = std::max(largest, weights[i]);
    }
    for (int i = 1 - bins.count; i < bins.count; ++i) {
      // Tiny weights would become denormal floats, which are slow.
      weights[i] = weights[i] < 1e-30 * largest ? 0 : weights[i] / largest;
    }
  }
}

/// Sets each cell of a plane to convert(pixel, cell), where `pixel` points at the raster's samples.
template <class Cell, class Convert>
void fill_plane(const Raster& raster, Image<Cell>& plane, const Convert& convert) {
  if (plane.empty()) plane = Image<Cell>(raster.width, raster.height);
  const int rows = std::max(16384 / raster.width, 1);
  with_sample_type(raster, [&]<class T>(T) {
    parallel_for((raster.height + rows - 1) / rows, [&](std::size_t part) {
      const int top = static_cast<int>(part) * rows;
      for (int y = top; y < std::min(top + rows, raster.height); ++y) {
        const T* pixel = reinterpret_cast<const T*>(raster.at(0, y));
        for (Cell& cell : std::span(plane.row(y), raster.width)) {
          cell = convert(pixel, std::as_const(cell));
          pixel += raster.channels;
        }
      }
    });
  });
}

void fill_levels(const Raster& guide, int channel, const Bins& bins, Image<std::uint16_t>& levels) {
  const double scale = bins.phases / bins.width;
  std::vector<std::uint16_t> codes(static_cast<std::size_t>(bins.count) * bins.phases);
  for (int i = 0; i < bins.count * bins.phases; ++i) {
    codes[i] = (i / bins.phases << Bins::kPhaseBits) + i % bins.phases;
  }
  const auto last = static_cast<double>(codes.size() - 1);
  fill_plane(guide, levels, [&, scale, last](const auto* pixel, const std::uint16_t&) {
    double value = pixel[channel == kLuma ? 1 : channel];
    if (channel == kLuma)
      value += kRedInLuma * (pixel[0] - value) + kBlueInLuma * (pixel[2] - value);
    const double place = (value - bins.start) * scale;
    return codes[place > 0 ? static_cast<int>(std::min(place, last)) : 0];
  });
}

/// Each pixel's own weight, or nothing if all are alike.
Image<std::uint16_t> find_trust(const Images& images) {
  const Raster& image = images.image;
  Image<std::uint16_t> trust;
  if (!image.has_alpha() && !image.is_float() && !images.guide.is_float()) return trust;
  const auto is_finite = [](const auto* pixel, int channels) {
    return std::all_of(pixel, pixel + channels, [](auto sample) { return std::isfinite(sample); });
  };
  const double scale =
      image.is_float() && image.has_alpha()
          ? 65535 / std::max(finite_span(image, image.channels - 1, 1).high, 1e-300)
          : 1;
  fill_plane(image, trust, [&](const auto* pixel, const std::uint16_t&) -> std::uint16_t {
    if (!is_finite(pixel, image.channels)) return 0;
    return image.has_alpha() ? std::lround(pixel[image.channels - 1] * scale) : 1;
  });
  fill_plane(images.guide, trust, [&](const auto* pixel, std::uint16_t own) -> std::uint16_t {
    return is_finite(pixel, images.guide.colours()) ? own : 0;
  });
  const std::span<const std::uint16_t> all = trust.samples();
  if (all[0] > 0 && std::count(all.begin(), all.end(), all[0]) == std::ssize(all)) return {};
  return trust;
}

/// A sample stands as (sample - middle) * scale, rounded, or as 0 if its size is not from `least`
/// up to `limit`.
struct FixedPoint {
  FixedPoint(const Span& span, bool is_float)
      : middle((span.low + span.high) / 2),
        // Halves hold whole samples and the centres of bins of them.
        scale(is_float ? 0x1p23 / std::max(span.high - span.low, 1e-290) : 2),
        largest((span.high - middle) * scale + 1) {}

  std::int32_t operator()(double sample) const {
    if (!(std::abs(sample) >= least && std::abs(sample) < limit)) return 0;
    const double scaled = std::clamp((sample - middle) * scale, -0x1p22, 0x1p22);
    return static_cast<std::int32_t>(scaled + std::copysign(0.5, scaled));
  }

  double middle;
  double scale;
  double largest;
  double least = 0;
  double limit = std::numeric_limits<double>::infinity();
};

/// One fixed point cannot hold both data and, say, a huge mark for "no data". Given its weights the
/// filter is linear, so samples of very different sizes are filtered apart and the steps added.
/// Empty if one layer will do.
std::vector<FixedPoint> layers_by_size(const Raster& image) {
  constexpr int kOctaves = 10;  // In a layer that has another below it.
  constexpr int kTopOctaves = 3;
  std::array<std::int64_t, 256> counts{};  // By exponent, in which 255 is not finite.
  for (int y = 0; y < image.height; ++y) {
    const auto* pixel = reinterpret_cast<const float*>(image.at(0, y));
    for (int x = 0; x < image.width; ++x, pixel += image.channels) {
      for (int c = 0; c < image.colours(); ++c) {
        if (pixel[c] != 0) ++counts[std::bit_cast<std::uint32_t>(pixel[c]) >> 23 & 255];
      }
    }
  }
  const auto below = [&](int end) {
    return std::accumulate(counts.begin(), counts.begin() + std::max(end, 0), std::int64_t{0});
  };
  std::vector<FixedPoint> layers;
  for (int end = 255;; end -= kOctaves) {
    while (end > 1 && counts[end - 1] == 0) --end;
    const double limit = std::ldexp(1, end - 127);
    FixedPoint& layer = layers.emplace_back(Span{-limit, limit}, true);
    layer.limit = limit;
    // Data that merely runs down to 0 has fewer small samples than middling ones.
    const std::int64_t small = below(end - kOctaves);
    if (small <= below(end - kTopOctaves) - small) break;
    layer.least = std::ldexp(limit, -kOctaves);
  }
  if (layers.size() == 1) layers.clear();
  return layers;
}

/// Moves one channel of the pixels from (x, y) on, and copies their alpha.
template <class T>
void write_steps(const Images& images, const HistogramJob& job, int channel, int x, int y,
                 std::span<const float> steps, const auto& moved) {
  const int channels = images.image.channels;
  const T* in = reinterpret_cast<const T*>(images.image.at(x, y));
  T* out = reinterpret_cast<T*>(images.out.at(x, y));
  const bool has_alpha = images.image.has_alpha();
  for (const float step : steps) {
    if (std::isnan(step) || (job.trust.data != nullptr && job.trust(x, y) == 0)) {
      out[channel] = in[channel];
    } else {
      constexpr double kRounding = std::is_integral_v<T> ? 0.5 : 0;
      out[channel] = static_cast<T>(std::clamp<double>(moved(in[channel], step, x) + kRounding,
                                                       std::numeric_limits<T>::lowest(),
                                                       std::numeric_limits<T>::max()));
    }
    if (has_alpha) out[channels - 1] = in[channels - 1];
    in += channels;
    out += channels;
    ++x;
  }
}

}  // namespace

void filter_by_histograms(const Images& images, const Settings& settings, const Context& context) {
  const Raster& image = images.image;
  const BilateralOptions& options = settings.options;
  const bool colour_guide = images.guide.colours() == 3;
  if (colour_guide && !images.plain() && options.weights == WeightSpace::kRgb) {
    throw InputError("the histogram method takes a separate guide's weights from luma");
  }
  const bool from_luma = colour_guide && (!images.plain() || options.weights == WeightSpace::kLuma);
  const bool guides_itself = images.plain() && !from_luma;
  const bool bins_as_values = guides_itself && options.preset == Preset::kPaper;

  HistogramJob job{choose_bins(images.guide, from_luma, settings), settings.radius};
  fill_tables(settings, job);
  std::vector<FixedPoint> layers;
  if (image.is_float() && !bins_as_values) layers = layers_by_size(image);
  if (layers.empty()) layers.emplace_back(span_of(image), image.is_float());
  const FixedPoint& fixed = layers.back();
  const int threads = thread_count(context);
  const std::vector<Rectangle> tiles =
      cut_into_tiles(image, std::max(2048, 2 * job.radius), 1,
                     std::max((image.height + threads - 1) / threads, 16));

  Progress progress(
      context, "filtering",
      static_cast<std::size_t>(image.width) * image.height * image.colours() * layers.size());
  const Image<std::uint16_t> trust = find_trust(images);
  job.trust = trust;
  job.largest_term = fixed.largest * (trust.empty() ? 1 : std::ranges::max(trust.samples()));
  const bool counts_suffice = guides_itself && image.sample_bytes == 1 && trust.empty() &&
                              (bins_as_values || job.bins.count == kMostBins) &&
                              job.radius <= kLargestCountingRadius;
  const double unit = counts_suffice ? 1 : 1 / fixed.scale;
  Image<std::uint16_t> levels;
  Image<std::int32_t> values;
  Image<double> upper_steps;  // The sum over all layers but the last.
  const auto fill_values = [&](const FixedPoint& layer, int channel) {
    fill_plane(image, values,
               [&](const auto* pixel, const std::int32_t&) { return layer(pixel[channel]); });
    job.values = values;
  };
  const auto slide = [&] {
    const auto kernel = histogram_kernel(job);
    parallel_for(tiles.size(), [&](std::size_t i) { kernel(tiles[i]); });
  };
  if (layers.size() > 1) upper_steps = Image<double>(image.width, image.height);
  for (int channel = 0; channel < image.colours(); ++channel) {
    if (guides_itself || channel == 0) {
      fill_levels(images.guide, from_luma ? kLuma : channel, job.bins, levels);
      job.levels = levels;
    }
    for (std::size_t i = 0; i + 1 < layers.size(); ++i) {
      fill_values(layers[i], channel);
      job.write = [&](int x, int y, std::span<const float> steps) {
        for (const float step : steps) {
          upper_steps(x, y) = (i > 0 ? upper_steps(x, y) : 0) + step / layers[i].scale;
          ++x;
        }
        progress.advance(steps.size());
      };
      slide();
    }
    if (!counts_suffice && bins_as_values) {
      fill_plane(Raster(job.levels), values, [&](const auto* level, const std::int32_t&) {
        const int bin = static_cast<int>(*level) >> Bins::kPhaseBits;
        return fixed(job.bins.start + (bin + 0.5) * job.bins.width);
      });
    } else if (!counts_suffice) {
      fill_values(fixed, channel);
    }
    job.values = values;
    job.write = [&](int x, int y, std::span<const float> steps) {
      // From the sample itself where it can be, so that fixed point leaves flat parts alone.
      const auto moved = [&](double sample, double step, int at) {
        if (!upper_steps.empty()) sample += upper_steps(at, y);
        const bool from_bin = bins_as_values && !counts_suffice;
        return (from_bin ? fixed.middle + job.values(at, y) * unit : sample) + step * unit;
      };
      with_sample_type(
          image, [&]<class T>(T) { write_steps<T>(images, job, channel, x, y, steps, moved); });
      progress.advance(steps.size());
    };
    slide();
  }
}

}  // namespace smalti::bilateral_filter
