// Seeded pictures and graphs.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>

#include "methods/saliency/graph/graph.h"
#include "smalti/saliency.h"

namespace smalti::salient {

using Rgb8 = std::array<int, 3>;

/// colour(x, y, channel) for each sample.
template <class Colour>
Picture draw(int width, int height, int channels, const Colour& colour) {
  Picture picture(width, height, channels);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      for (int c = 0; c < channels; ++c) {
        picture(x, y, c) = static_cast<std::uint8_t>(std::clamp<int>(colour(x, y, c), 0, 255));
      }
    }
  }
  return picture;
}

inline Picture noise(int width, int height, int channels = 3, unsigned seed = 1) {
  std::mt19937 random(seed);
  return draw(width, height, channels, [&](int, int, int) { return random() % 256; });
}

struct Disc {
  double x;
  double y;
  double radius;

  bool holds(double u, double v) const { return std::hypot(u - x, v - y) <= radius; }
};

/// A disc, on a rippled and grainy ground.
inline Picture scene(int width, int height, Disc disc, unsigned seed = 1,
                     Rgb8 object = {200, 60, 40}, Rgb8 ground = {70, 130, 90}) {
  std::mt19937 random(seed);
  return draw(width, height, 3, [&](int x, int y, int c) {
    const double ripple = 14 * std::sin(17.0 * x / width + c) * std::cos(11.0 * y / height);
    return (disc.holds(x, y) ? object : ground)[c] + static_cast<int>(ripple) +
           static_cast<int>(random() % 13) - 6;
  });
}

/// Intersection over union, of a map's object and of where truth(x, y) holds.
template <class Truth>
double overlap(const Image<std::uint8_t>& map, const Truth& truth) {
  double both = 0;
  double either = 0;
  for (int y = 0; y < map.height(); ++y) {
    for (int x = 0; x < map.width(); ++x) {
      both += map(x, y) >= 128 && truth(x, y);
      either += map(x, y) >= 128 || truth(x, y);
    }
  }
  return both / either;
}

inline double overlap(const Image<std::uint8_t>& map, Disc disc) {
  return overlap(map, [&](int x, int y) { return disc.holds(x, y); });
}

/// In levels.
inline double mean_difference(const Image<std::uint8_t>& a, const Image<std::uint8_t>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.samples().size(); ++i)
    sum += std::abs(a.samples()[i] - b.samples()[i]);
  return sum / static_cast<double>(a.samples().size());
}

template <class T>
std::vector<T> samples(const Image<T>& image) {
  return {image.samples().begin(), image.samples().end()};
}

inline Values random_values(int count, unsigned seed) {
  std::mt19937 random(seed);
  Values values(count);
  for (float& value : values) value = static_cast<float>(random() % 100'000) / 100'000;
  return values;
}

using Matrix = std::vector<std::vector<double>>;

inline Matrix dense(const Graph& graph, double absent = 0) {
  Matrix matrix(graph.vertices(), std::vector<double>(graph.vertices(), absent));
  for (int p = 0; p < graph.vertices(); ++p) {
    for (int edge = graph.first[p]; edge < graph.first[p + 1]; ++edge) {
      matrix[p][graph.target[edge]] = graph.value[edge];
    }
  }
  return matrix;
}

}  // namespace smalti::salient
