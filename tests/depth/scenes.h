// Generated scenes for the depth tests, and ways to compare results.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <type_traits>

#include "smalti/depth.h"

namespace smalti {

/// Samples from value(x, y), rounded for whole types.
template <class T, class Value>
Image<T> draw(int width, int height, const Value& value) {
  Image<T> image(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double sample = value(x, y);
      image(x, y) = static_cast<T>(std::is_integral_v<T> ? std::round(sample) : sample);
    }
  }
  return image;
}

template <class T, class From>
Image<T> converted(const Image<From>& image, double scale = 1) {
  return draw<T>(image.width(), image.height(), [&](int x, int y) { return scale * image(x, y); });
}

/// Red where in_front(x, y) and blue elsewhere, with a little texture.
template <class InFront>
Picture paint(int width, int height, const InFront& in_front) {
  std::mt19937 random(1);
  Picture picture(width, height, 3);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const int colour[2][3] = {{40, 90, 180}, {200, 120, 60}};
      for (int c = 0; c < 3; ++c)
        picture(x, y, c) = colour[in_front(x, y) ? 1 : 0][c] + random() % 6;
    }
  }
  return picture;
}

/// Discs of many sizes, which do not keep to any grid.
inline bool in_disc(int x, int y) {
  const int cell = x / 53 + 3 * (y / 47);
  return std::hypot(x % 53 - 24 - cell % 5, y % 47 - 23) < 9 + cell % 7 * 2;
}

/// The discs before a tilted wall, in levels of 8 bits.
inline double disc_levels(int x, int y) {
  return in_disc(x, y) ? 160 + 25 * std::sin(x / 41.0) : 70 + 20 * std::sin(x / 67.0 + y / 53.0);
}

inline Picture random_picture(int width, int height, int channels, int most, unsigned seed) {
  std::mt19937 random(seed);
  Picture picture(width, height, channels);
  for (std::uint8_t& sample : picture.samples()) sample = random() % (most + 1);
  return picture;
}

/// Normal noise, the same on every platform.
class Gaussian {
 public:
  double operator()() {
    double sum = 0;
    for (int i = 0; i < 12; ++i) sum += random_() * 0x1p-32;
    return sum - 6;
  }

 private:
  std::mt19937 random_{7};
};

template <class T>
Image<T> filtered(const Image<T>& depth, PictureView guide, const DepthOptions& options = {},
                  const Context& context = {}) {
  Image<T> out(guide.width, guide.height);
  filter_depth<T>({depth, guide}, out.view(), options, context);
  return out;
}

template <class T>
DepthSummary summary_of(const DepthFrame<T>& frame, const DepthOptions& options = {}) {
  Image<T> out(frame.guide.width, frame.guide.height);
  return filter_depth(frame, out.view(), options);
}

template <class T>
bool same_bits(const Image<T>& a, const Image<T>& b) {
  return std::ranges::equal(std::as_bytes(a.samples()), std::as_bytes(b.samples()));
}

/// NaN if either image holds one.
template <class A, class B>
double largest_difference(const Image<A>& a, const Image<B>& b) {
  double most = 0;
  for (std::size_t i = 0; i < a.samples().size(); ++i) {
    const double apart = std::abs(1.0 * a.samples()[i] - b.samples()[i]);
    if (std::isnan(apart)) return apart;
    most = std::max(most, apart);
  }
  return most;
}

template <class A, class B>
double rms_difference(const Image<A>& a, const Image<B>& b, Rectangle part = {}) {
  if (part.width == 0) part = {0, 0, a.width(), a.height()};
  double sum = 0;
  for (int y = part.y; y < part.y + part.height; ++y) {
    for (int x = part.x; x < part.x + part.width; ++x) sum += std::pow(1.0 * a(x, y) - b(x, y), 2);
  }
  return std::sqrt(sum / part.width / part.height);
}

/// Every `factor`th pixel from `first`.
template <class T>
Image<T> picked(const Image<T>& image, int factor, int first) {
  return draw<T>((image.width() + factor - 1) / factor, (image.height() + factor - 1) / factor,
                 [&](int x, int y) {
                   return image(std::min(x * factor + first, image.width() - 1),
                                std::min(y * factor + first, image.height() - 1));
                 });
}

/// The bilinear interpolation of picked() samples.
template <class T>
Image<T> bilinear(const Image<T>& samples, int factor, int first, int width, int height) {
  return draw<T>(width, height, [&](int x, int y) {
    const double u = std::clamp(1.0 * (x - first) / factor, 0.0, samples.width() - 1.0);
    const double v = std::clamp(1.0 * (y - first) / factor, 0.0, samples.height() - 1.0);
    const auto along = [&](double row) {
      const auto at = [&](double column) {
        return 1.0 * samples(static_cast<int>(column), static_cast<int>(row));
      };
      return std::lerp(at(std::floor(u)), at(std::ceil(u)), u - std::floor(u));
    };
    return std::lerp(along(std::floor(v)), along(std::ceil(v)), v - std::floor(v));
  });
}

}  // namespace smalti
