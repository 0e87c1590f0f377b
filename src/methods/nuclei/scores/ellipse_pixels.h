// The pixels that a nucleus's ellipse covers.
#pragma once

#include <algorithm>
#include <cmath>

#include "smalti/nuclei.h"

namespace smalti {

/// Requires a finite ellipse whose axes are above zero.
class EllipsePixels {
 public:
  explicit EllipsePixels(const Nucleus& nucleus)
      : x_(nucleus.x),
        y_(nucleus.y),
        major_(nucleus.semi_major),
        minor_(nucleus.semi_minor),
        cos_(std::cos(nucleus.angle)),
        sin_(std::sin(nucleus.angle)) {}

  /// The square of how far out a pixel's centre lies: 0 at the ellipse's centre, 1 on its outline.
  double level(int x, int y) const {
    const double dx = x + 0.5 - x_;
    const double dy = y + 0.5 - y_;
    const double along = (dx * cos_ + dy * sin_) / major_;
    const double across = (dy * cos_ - dx * sin_) / minor_;
    return along * along + across * across;
  }

  /// Calls visit(x, y, level) for the pixels of an image that lie in the bounding box, grown by a
  /// margin.
  template <class Visit>
  void for_each_near(int width, int height, double margin, const Visit& visit) const {
    const double reach_x = std::hypot(major_ * cos_, minor_ * sin_) + margin;
    const double reach_y = std::hypot(major_ * sin_, minor_ * cos_) + margin;
    const auto cut = [](double at, int size) {
      return static_cast<int>(std::clamp<double>(at, 0, size));
    };
    const int right = cut(x_ + reach_x + 1, width);
    const int bottom = cut(y_ + reach_y + 1, height);
    for (int y = cut(y_ - reach_y, height); y < bottom; ++y) {
      for (int x = cut(x_ - reach_x, width); x < right; ++x) visit(x, y, level(x, y));
    }
  }

  /// The same for the pixels whose centres lie inside.
  template <class Visit>
  void for_each(int width, int height, const Visit& visit) const {
    for_each_near(width, height, 0, [&](int x, int y, double at) {
      if (at <= 1) visit(x, y, at);
    });
  }

 private:
  double x_;
  double y_;
  double major_;
  double minor_;
  double cos_;
  double sin_;
};

}  // namespace smalti
