// Images for the tests of photo files.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "io/photo/libvips.h"
#include "smalti/photo_file.h"
#include "support/expect.h"
#include "support/files.h"

namespace smalti {

/// Tests make their files with libvips itself.
class PhotoTest : public FolderTest {
 protected:
  PhotoTest() { photo::start_libvips(); }
};

template <class T>
Image<T> noise(int width, int height, int channels) {
  std::mt19937 random(width + height + channels);
  Image<T> image(width, height, channels);
  for (T& sample : image.samples()) sample = static_cast<T>(random() % 65536);
  return image;
}

template <class T>
Image<T> image_of(int width, int channels, const std::vector<T>& samples) {
  Image<T> image(width, static_cast<int>(samples.size()) / width / channels, channels);
  std::ranges::copy(samples, image.row(0));
  return image;
}

template <class T>
std::vector<T> values(const Image<T>& image) {
  return {image.samples().begin(), image.samples().end()};
}

template <class T>
Image<T> stored(const std::filesystem::path& path) {
  return std::get<Image<T>>(read_samples(path).samples);
}

/// Infinity if the shapes differ.
template <class T>
double largest_difference(ImageView<const T> a, const Image<T>& b) {
  if (a.width != b.width() || a.height != b.height() || a.channels != b.channels()) return INFINITY;
  double largest = 0;
  for (int y = 0; y < a.height; ++y) {
    for (int i = 0; i < a.width * a.channels; ++i) {
      largest = std::max(largest, std::abs(1.0 * a.row(y)[i] - b.row(y)[i]));
    }
  }
  return largest;
}

}  // namespace smalti
