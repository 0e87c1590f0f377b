#include "methods/bilateral/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "core/statistics.h"
#include "core/white_level.h"
#include "smalti/error.h"

namespace smalti::bilateral_filter {
namespace {

constexpr int kUsualRadius = 4;
constexpr double kUsualSigmaRange = 25.0 / 255;  // Of white.
constexpr double kLargestSample = 1e30;          // Larger floats stand for "no data".

void check_together(const BilateralOptions& options) {
  BilateralOptions checked = options;
  validate(option_table(checked));
  if (options.method == BilateralMethod::kDirect) {
    if (options.bins) throw InputError("bins belongs to the histogram method");
    if (options.radius > kLargestDirectRadius) {
      throw InputError(fmt::format(
          "the direct method's radius is at most {}; the histogram method takes up to {}",
          kLargestDirectRadius, kLargestRadius));
    }
  } else if (options.window != BilateralWindow::kSquare || options.spatial_function ||
             options.spatial.value_or(Falloff::kFlat) != Falloff::kFlat) {
    throw InputError("the histogram method has a square window with flat spatial weights");
  } else if (options.weights == WeightSpace::kYuv || options.weights == WeightSpace::kLab) {
    throw InputError("the histogram method takes its weights from rgb or luma");
  }
}

Span data_span(const Raster& guide) {
  const Span all = finite_span(guide, 0, guide.colours());
  return {std::max(all.low, -kLargestSample), std::min(all.high, kLargestSample)};
}

/// Samples from all over the guide, or its least and greatest if those would all be alike.
std::vector<float> some_samples(const Raster& guide) {
  constexpr int kPixels = 2048;
  std::vector<float> samples;
  with_sample_type(guide, [&]<class T>(T) {
    for (int i = 0; i < kPixels; ++i) {
      // A golden-ratio lattice covers the image evenly, and no pattern in it lines up with that.
      const double across = i * 0.6180339887498949;
      const auto x = static_cast<int>((across - std::floor(across)) * guide.width);
      const auto y = static_cast<int>((i + 0.5) / kPixels * guide.height);
      const T* pixel = reinterpret_cast<const T*>(guide.at(x, y));
      for (int c = 0; c < guide.colours(); ++c) {
        if (std::abs(static_cast<double>(pixel[c])) < kLargestSample) samples.push_back(pixel[c]);
      }
    }
  });
  if (std::ranges::adjacent_find(samples, std::not_equal_to()) != samples.end()) return samples;
  const Span all = data_span(guide);
  return {static_cast<float>(all.low), static_cast<float>(all.high)};
}

/// Where nearly all of the guide's samples lie, so that a few hot pixels do not decide a default.
Span usual_span(const Raster& guide, std::vector<float>& samples) {
  if (samples.size() <= 2) return data_span(guide);
  const Span span{quantile(samples, 0.005), quantile(samples, 0.995)};
  return span.low < span.high ? span : data_span(guide);
}

/// White, were the samples held within the span and none of them negative.
double white_of(const std::vector<float>& samples, const Span& span, bool is_float) {
  const auto measure = [&]<class T>(T) {
    std::vector<T> sizes(samples.size());
    std::ranges::transform(samples, sizes.begin(), [&](double sample) {
      return static_cast<T>(std::abs(std::clamp(sample, span.low, span.high)));
    });
    return white_levels(ImageView<const T>{sizes.data(), static_cast<int>(sizes.size()), 1}).colour;
  };
  return is_float ? measure(float{}) : measure(std::uint16_t{});
}

/// Whether the samples are those of an 8-bit picture that has been converted.
bool keeps_to_bytes(const std::vector<float>& samples, double white) {
  return std::ranges::all_of(samples, [scale = 255 / white](float sample) {
    const double level = sample * scale;
    return level >= 0 && level < 255.5 &&
           std::abs(level - static_cast<int>(level + 0.25)) <= 3e-7 * level;
  });
}

double falloff(Falloff shape, double x) {
  switch (shape) {
    case Falloff::kGaussian:
      return std::exp(-x * x / 2);
    case Falloff::kExponential:
      return std::exp(-x);
    case Falloff::kLorentzian:
      return 1 / (1 + x * x / 2);
    case Falloff::kBox:
      return x <= 1 ? 1 : 0;
    case Falloff::kFlat:
      break;
  }
  return 1;
}

bool is_weight(double value) { return std::isfinite(value) && value >= 0; }

}  // namespace

Settings::Settings(const BilateralOptions& given, const Raster& guide, bool wants_white)
    : options(given) {
  check_together(options);
  const double largest =
      options.method == BilateralMethod::kDirect ? kLargestDirectRadius : kLargestRadius;
  radius = options.radius.value_or(
      options.sigma_space ? static_cast<int>(std::clamp(1.5 * *options.sigma_space, 1.0, largest))
                          : kUsualRadius);
  sigma_space = options.sigma_space.value_or(0.75 * std::max(radius, 1));

  white = options.white.value_or(255);
  double most = INFINITY;
  wants_white |=
      !options.sigma_range || options.weights == WeightSpace::kLab || options.range_function;
  if (wants_white && !options.white && guide.sample_bytes > 1) {
    std::vector<float> samples = some_samples(guide);
    white = white_of(samples, {0, kLargestSample}, guide.is_float());
    if (!keeps_to_bytes(samples, white)) {
      const Span span = usual_span(guide, samples);
      white = white_of(samples, span, guide.is_float());
      // Data far from 0, such as temperatures, would lose every edge to a share of white.
      if (span.low < span.high) most = (span.high - span.low) / 4;
    }
  }
  sigma_range =
      options.sigma_range.value_or(std::max(std::min(kUsualSigmaRange * white, most), 1e-30));
}

double Settings::spatial_weight(int dx, int dy) const {
  const int squared = dx * dx + dy * dy;
  if (options.window == BilateralWindow::kDisc && squared > radius * radius) return 0;
  if (!options.spatial_function) {
    return falloff(options.spatial.value_or(Falloff::kGaussian), std::sqrt(squared) / sigma_space);
  }
  const double weight = options.spatial_function(dx, dy);
  if (is_weight(weight)) return weight;
  throw InputError(fmt::format(
      "weights must be finite and not negative, but the spatial function gives {} at ({}, {})",
      weight, dx, dy));
}

double Settings::range_weight(double distance) const {
  if (!options.range_function) return falloff(options.range, distance / sigma_range);
  const double weight = options.range_function(distance);
  if (is_weight(weight)) return weight;
  throw InputError(
      fmt::format("weights must be finite and not negative, but the range function gives {} at {}",
                  weight, distance));
}

}  // namespace smalti::bilateral_filter
