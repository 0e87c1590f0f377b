#include "methods/nuclei/ellipse.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <tuple>

#include "core/fork.h"

namespace smalti::nuclei {
namespace {

using std::numbers::pi;

constexpr int kProbePairs = 32;

/// Coarse enough to hide the last bits of a sine, in which maths libraries differ.
float rounded(double value) { return static_cast<float>(std::round(value * 16384) / 16384); }

struct Probes {
  Probes() {
    std::array<Point, kProbePairs> points;
    spread_over_half_disc(points);
    for (int i = 0; i < kProbePairs; ++i) {
      x[i] = points[i].x;
      y[i] = points[i].y;
    }
  }

  std::array<float, kProbePairs> x;
  std::array<float, kProbePairs> y;
};

bool is_smaller(const Candidate& one, const Candidate& other) {
  return std::tuple(one.semi_major * one.semi_minor, one) <
         std::tuple(other.semi_major * other.semi_minor, other);
}

}  // namespace

Point direction(int angle) {
  const auto& table = made_once([] {
    std::array<Point, kDirections> points;
    for (int i = 0; i < kDirections; ++i) {
      points[i] = {rounded(std::cos(i * pi / kDirections)),
                   rounded(std::sin(i * pi / kDirections))};
    }
    return points;
  });
  return table[angle / (kHalfTurn / kDirections)];
}

void spread_over_half_disc(std::span<Point> points) {
  const auto count = static_cast<double>(points.size());
  double index = 0;
  for (Point& point : points) {
    const double radius = std::sqrt((index + 0.5) / count);
    const double angle = pi * std::fmod(index++ * std::numbers::phi, 1.0);
    point = {rounded(radius * std::cos(angle)), rounded(radius * std::sin(angle))};
  }
}

float shared_part(const Candidate& one, const Candidate& other) {
  const auto& [small, large] = is_smaller(one, other) ? std::tie(one, other) : std::tie(other, one);
  // The small ellipse's centre and axes, where the large one is the unit disc.
  const Point along = direction(large.angle);
  const float per_major = 1.0F / large.semi_major;
  const float per_minor = 1.0F / large.semi_minor;
  const auto mapped = [&](float x, float y) {
    return Point{(x * along.x + y * along.y) * per_major, (y * along.x - x * along.y) * per_minor};
  };
  const Point own = direction(small.angle);
  const Point centre = mapped(small.x - large.x, small.y - large.y);
  const Point major = mapped(own.x * small.semi_major, own.y * small.semi_major);
  const Point minor = mapped(-own.y * small.semi_minor, own.x * small.semi_minor);

  const Probes& probes = made_once([] { return Probes(); });
  const auto is_inside = [](float x, float y) { return static_cast<int>(x * x + y * y < 1); };
  int inside = 0;
  for (int i = 0; i < kProbePairs; ++i) {
    const float x = major.x * probes.x[i] + minor.x * probes.y[i];
    const float y = major.y * probes.x[i] + minor.y * probes.y[i];
    inside += is_inside(centre.x + x, centre.y + y) + is_inside(centre.x - x, centre.y - y);
  }
  return static_cast<float>(inside) / (2 * kProbePairs);
}

namespace {

struct Shape {
  /// After a stretch along x and y.
  Shape stretched(double x, double y) const {
    if (x == y) return {major * x, minor * x, angle};
    const double cos = std::cos(angle);
    const double sin = std::sin(angle);
    const double xx = (major * major * cos * cos + minor * minor * sin * sin) * x * x;
    const double yy = (major * major * sin * sin + minor * minor * cos * cos) * y * y;
    const double xy = (major * major - minor * minor) * cos * sin * x * y;
    const double longer = std::sqrt((xx + yy) / 2 + std::hypot((xx - yy) / 2, xy));
    return {longer, std::min(longer, major * minor * x * y / longer),
            std::fmod(std::atan2(2 * xy, xx - yy) / 2 + pi, pi)};
  }

  double major;
  double minor;
  double angle;
};

}  // namespace

Nucleus to_nucleus(const Candidate& candidate, const Frame& frame) {
  const double x = frame.scale_x / kSubpixels;
  const double y = frame.scale_y / kSubpixels;
  const Shape shape{static_cast<double>(candidate.semi_major),
                    static_cast<double>(candidate.semi_minor), candidate.angle * (pi / kHalfTurn)};
  const Shape pixels = shape.stretched(x, y);
  const Shape real = shape.stretched(x * frame.full_pixel.x, y * frame.full_pixel.y);
  const double aspect = real.minor / real.major;
  return {.x = candidate.x * x,
          .y = candidate.y * y,
          .semi_major = pixels.major,
          .semi_minor = pixels.minor,
          .angle = pixels.angle,
          .area = pi * real.major * real.minor,
          .eccentricity = std::sqrt(1 - aspect * aspect),
          .haematoxylin = static_cast<double>(candidate.haematoxylin) / kUnitDensity,
          .score = static_cast<double>(candidate.score) / kBestScore};
}

}  // namespace smalti::nuclei
