#include "workflows/demo/depth_scene.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/execution.h"
#include "workflows/phantom/random.h"

namespace smalti::depth_demo {
namespace {

// In metres, from the camera: x to the right, y up and z ahead.
using Vector = std::array<double, 3>;

constexpr double kFloor = -0.62;
constexpr double kWall = 4.6;
constexpr double kNearest = 1.2;
constexpr double kFurthest = 5.2;
constexpr Vector kLight{-0.48, 0.64, -0.6};

/// A ball on the floor, or an upright post.
struct Solid {
  double x;
  double z;
  double radius;
  bool post;
  Vector colour;
};

constexpr Solid kSolids[] = {
    {-0.62, 2.5, 0.42, false, {232, 84, 62}}, {0.42, 1.85, 0.24, false, {250, 200, 60}},
    {0.75, 3.4, 0.55, false, {60, 140, 225}}, {-0.14, 1.6, 0.11, false, {90, 205, 130}},
    {-1.25, 3.3, 0.07, true, {70, 60, 90}},   {0.02, 3.0, 0.03, true, {150, 70, 160}},
    {1.0, 2.3, 0.035, true, {245, 245, 240}}};

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

struct Hit {
  double distance;  // Along the ray, in units of its length.
  Vector normal;
  Vector colour;
};

/// Makes `hit` the nearest solid along the ray, if that is nearer.
void hit_solids(const Vector& from, const Vector& ray, Hit& hit) {
  for (const Solid& solid : kSolids) {
    const double round = solid.post ? 0 : 1;
    const Vector offset{from[0] - solid.x, round * (from[1] - kFloor - solid.radius),
                        from[2] - solid.z};
    const Vector along{ray[0], round * ray[1], ray[2]};
    const double a = dot(along, along);
    const double b = dot(offset, along);
    const double square = b * b - a * (dot(offset, offset) - solid.radius * solid.radius);
    if (square < 0) continue;
    const double distance = (-b - std::sqrt(square)) / a;
    if (distance < 1e-6 || distance >= hit.distance) continue;
    hit = {distance, {}, solid.colour};
    for (int i = 0; i < 3; ++i) hit.normal[i] = (offset[i] + distance * along[i]) / solid.radius;
  }
}

/// The ray's z is 1, so the distance is the depth. The colour is lit.
Hit trace(const Vector& ray) {
  const auto is_odd = [](double cell) { return std::fmod(std::floor(cell), 2) != 0; };
  Hit hit{kWall,
          {0, 0, -1},
          is_odd(ray[0] * kWall * 2.5) ? Vector{205, 222, 220} : Vector{180, 204, 204}};
  if (ray[1] * kWall < kFloor) {
    const double z = kFloor / ray[1];
    const bool dark = is_odd(2 * (ray[0] * z + z)) != is_odd(2 * (ray[0] * z - z));
    hit = {z, {0, 1, 0}, dark ? Vector{165, 135, 110} : Vector{222, 200, 170}};
  }
  hit_solids({}, ray, hit);
  Hit shade{kWall};
  hit_solids({ray[0] * hit.distance, ray[1] * hit.distance, hit.distance}, kLight, shade);
  const double direct = std::max(dot(hit.normal, kLight), 0.0) * (shade.distance < kWall ? 0.4 : 1);
  for (double& channel : hit.colour) channel *= 0.5 + 0.56 * direct;
  return hit;
}

std::uint8_t to_byte(double value) {
  return static_cast<std::uint8_t>(std::clamp(std::lround(value), 0L, 255L));
}

constexpr int kBlock = 8;
using Block = std::array<std::array<double, kBlock>, kBlock>;

/// The orthonormal cosine transform of each row, or its inverse, transposed.
Block transform_rows(const Block& block, bool inverse) {
  Block out{};
  for (int k = 0; k < kBlock; ++k) {
    for (int n = 0; n < kBlock; ++n) {
      const double basis = std::sqrt((k == 0 ? 1.0 : 2.0) / kBlock) *
                           std::cos(std::numbers::pi * (n + 0.5) * k / kBlock);
      for (int row = 0; row < kBlock; ++row)
        out[inverse ? n : k][row] += basis * block[row][inverse ? k : n];
    }
  }
  return out;
}

}  // namespace

double level_at(double metres) {
  return 255 * (1 / metres - 1 / kFurthest) / (1 / kNearest - 1 / kFurthest);
}

Scene make_scene(int width, int height) {
  Scene scene{{width, height, 3}, {width, height}, {width, height}};
  const auto ray = [&](double x, double y) {
    return Vector{(x - 0.5 * width) / width, (0.26 * height - y) / width, 1};
  };
  parallel_for(height, [&](int y) {
    for (int x = 0; x < width; ++x) {
      const double z = trace(ray(x + 0.5, y + 0.5)).distance;
      scene.millimetres(x, y) = static_cast<std::uint16_t>(std::lround(1000 * z));
      scene.levels(x, y) = to_byte(level_at(z));
      Vector sum{};
      for (const double v : {0.25, 0.75}) {
        for (const double u : {0.25, 0.75}) {
          const Vector colour = trace(ray(x + u, y + v)).colour;
          for (int c = 0; c < 3; ++c) sum[c] += colour[c];
        }
      }
      for (int c = 0; c < 3; ++c) scene.colour(x, y, c) = to_byte(sum[c] / 4);
    }
  });
  return scene;
}

Picture compress(const Picture& levels, int qp) {
  const double step = std::exp2((qp - 4) / 6.0);
  Picture coded(levels.width(), levels.height());
  for (int top = 0; top < levels.height(); top += kBlock) {
    for (int left = 0; left < levels.width(); left += kBlock) {
      Block block;
      for (int y = 0; y < kBlock; ++y)
        std::copy_n(&levels(left, top + y), kBlock, block[y].begin());
      block = transform_rows(transform_rows(block, false), false);
      // A codec predicts the block's mean from its neighbours, which leaves it nearly right.
      const double mean = block[0][0];
      for (auto& row : block) {
        for (double& coefficient : row) coefficient = step * std::round(coefficient / step);
      }
      block[0][0] = mean;
      block = transform_rows(transform_rows(block, true), true);
      for (int y = 0; y < kBlock; ++y)
        std::ranges::transform(block[y], &coded(left, top + y), to_byte);
    }
  }
  return coded;
}

Image<std::uint16_t> sense(const Image<std::uint16_t>& millimetres) {
  Random random(1, 0);
  Image<std::uint16_t> sensed(millimetres.width(), millimetres.height());
  const double baseline = 50.0 * sensed.width();  // Millimetres times pixels.
  for (int y = 0; y < sensed.height(); ++y) {
    double lit_from = sensed.width();
    for (int x = sensed.width() - 1; x >= 0; --x) {
      const double z = millimetres(x, y);
      const double seen_at = x - baseline / z;
      const double noisy = z + 3e-6 * z * z * random.normal(1).real();
      sensed(x, y) = seen_at < lit_from ? static_cast<std::uint16_t>(std::lround(noisy)) : 0;
      lit_from = std::min(lit_from, seen_at);
    }
  }
  return sensed;
}

Picture shrink(const Picture& levels, int factor) {
  Picture small(levels.width() / factor, levels.height() / factor);
  for (int y = 0; y < small.height(); ++y) {
    for (int x = 0; x < small.width(); ++x) {
      small(x, y) = levels(x * factor + factor / 2, y * factor + factor / 2);
    }
  }
  return small;
}

Picture add_noise(const Picture& picture, double sigma) {
  Random random(2, 0);
  Picture noisy(picture.width(), picture.height(), picture.channels());
  std::ranges::transform(picture.samples(), noisy.samples().begin(), [&](double value) {
    return to_byte(value + sigma * random.normal(1).real());
  });
  return noisy;
}

}  // namespace smalti::depth_demo
