// Images to filter, and comparing the results with the reference.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "bilateral/reference.h"
#include "smalti/bilateral.h"
#include "support/targets.h"

namespace smalti {

template <class T>
constexpr double kWhite = std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1.0;

/// One level, or for floats a share of white.
template <class T>
constexpr double kTolerance = std::is_integral_v<T> ? 1 : 4e-5;

template <class T, class Function>
Image<T> make_image(int width, int height, int channels, Function sample) {
  Image<T> image(width, height, channels);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      for (int c = 0; c < channels; ++c) image(x, y, c) = static_cast<T>(sample(x, y, c));
    }
  }
  return image;
}

/// Noisy patches with stray pixels of any value, from black to white. Any alpha is opaque.
template <class T>
Image<T> patches(int width, int height, int channels, unsigned seed = 1) {
  std::mt19937 random(seed);
  const auto uniform = [&] { return static_cast<double>(random()) / std::mt19937::max(); };
  return make_image<T>(width, height, channels, [&](int x, int y, int c) {
    if (channels % 2 == 0 && c == channels - 1) return kWhite<T>;
    const double patch = (x / 7 * 3 + y / 5 * (c + 1) + seed) % 6 / 5.0;
    const double value = random() % 23 == 0 ? uniform() : patch + 0.2 * (uniform() - 0.5);
    return std::clamp(value, 0.0, 1.0) * kWhite<T>;
  });
}

template <class T>
Image<T> filtered(const Image<T>& image, const BilateralOptions& options,
                  const Context& context = {}) {
  Image<T> out(image.width(), image.height(), image.channels());
  bilateral(image, out.view(), options, context);
  return out;
}

template <class T, class G>
Image<T> filtered(const Image<T>& image, const Image<G>& guide, const BilateralOptions& options,
                  const Context& context = {}) {
  Image<T> out(image.width(), image.height(), image.channels());
  joint_bilateral(image, guide, out.view(), options, context);
  return out;
}

/// The greatest difference. What is not finite must be the same in both.
inline double difference(const reference::Samples& a, const reference::Samples& b) {
  double worst = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    const double x = a.values[i];
    const double y = b.values.at(i);
    if (x == y || (std::isnan(x) && std::isnan(y))) continue;
    worst = std::isnan(x - y) ? INFINITY : std::max(worst, std::abs(x - y));
  }
  return worst;
}

/// Once on a GPU, and on the processor for every instruction set.
void on_each_kernel(const Context& context, const auto& body) {
  if (context.device == "cpu") return on_every_target(body);
  body();
}

template <class T, class G>
void expect_result(const Image<T>& image, const Image<G>& guide, const BilateralOptions& options,
                   const reference::Samples& expected, double tolerance = kTolerance<T>,
                   const Context& context = {}) {
  on_each_kernel(context, [&] {
    EXPECT_LE(difference(filtered(image, guide, options, context), expected), tolerance);
  });
}

template <class T, class G>
void expect_equation(const Image<T>& image, const Image<G>& guide, const BilateralOptions& options,
                     double tolerance = kTolerance<T>, const Context& context = {}) {
  expect_result(image, guide, options,
                reference::bilateral(image, guide, bilateral_defaults(options, guide)), tolerance,
                context);
}

}  // namespace smalti
