// The bilateral filter's equations as direct loops in double. It shares no code with the library.
#pragma once

#include <functional>
#include <vector>

#include "smalti/bilateral.h"

namespace smalti::reference {

struct Samples {
  template <class T>
  Samples(const Image<T>& image)  // NOLINT(google-explicit-constructor)
      : width(image.width()),
        height(image.height()),
        channels(image.channels()),
        values(image.samples().begin(), image.samples().end()) {}

  double& at(int x, int y, int channel) { return values[(y * width + x) * channels + channel]; }
  double at(int x, int y, int channel) const {
    return values[(y * width + x) * channels + channel];
  }

  int width;
  int height;
  int channels;
  std::vector<double> values;
};

/// Eq. 1. Requires the radius, both sigmas and, for Lab, white.
Samples bilateral(const Samples& image, const Samples& guide, const BilateralOptions& options);

}  // namespace smalti::reference
