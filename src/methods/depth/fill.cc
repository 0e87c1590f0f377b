// A hole within one surface is bridged by a straight line. Any other pixel copies the reading that
// is nearest along a path that avoids changes of colour, so that none lands between two surfaces.
// A narrow hole between two surfaces is usually the nearer's shadow, so there the farther is
// favoured.
#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "methods/depth/sensor.h"

namespace smalti::depth {
namespace {

constexpr float kUnreached = std::numeric_limits<float>::infinity();
constexpr int kSlopeBase = 4;
/// What a step costs for each level of colour that it crosses, beside its length in pixels.
constexpr float kColourCost = 0.06F;
/// The longest bridge between scattered readings, which may well have missed something between
/// them.
constexpr int kLongestSparseBridge = 8;
constexpr int kWidestShadow = 32;
/// What a pixel, and a level of colour, cost the farther surface within a shadow.
constexpr float kShadowStep = 0.03F;
constexpr float kShadowColourCost = 0.02F;

/// A row or a column. A cost of 0 marks a reading.
struct Line {
  float* depth;
  std::ptrdiff_t depth_step;
  float* costs;
  std::ptrdiff_t cost_step;
  int length;

  float& z(int i) const { return depth[i * depth_step]; }
  float& cost(int i) const { return costs[i * cost_step]; }
  bool reading(int i) const { return i >= 0 && i < length && cost(i) == 0; }
  /// Whether the readings go on unbroken from i.
  bool solid(int i, int direction) const {
    return reading(i + direction) && reading(i + 2 * direction);
  }
};

bool one_surface(const Line& line, int first, int last) {
  const float rise = line.z(last) - line.z(first);
  const float tolerance = kCliff * std::min(line.z(first), line.z(last));
  if (std::abs(rise) <= tolerance) return true;
  if (!line.reading(first - kSlopeBase) || !line.reading(last + kSlopeBase)) return false;
  const float span = static_cast<float>(last - first) / kSlopeBase;
  const float from_first = span * (line.z(first) - line.z(first - kSlopeBase));
  const float from_last = span * (line.z(last + kSlopeBase) - line.z(last));
  return std::max(std::abs(from_first - rise), std::abs(from_last - rise)) <= 0.4F * std::abs(rise);
}

/// A bridged pixel's cost is the length of its bridge, so that the shorter of two wins.
void bridge(const Line& line, int first, int last) {
  const auto length = static_cast<float>(last - first);
  for (int i = first + 1; i < last; ++i) {
    if (line.cost(i) > 0 && line.cost(i) <= length) continue;
    line.cost(i) = length;
    line.z(i) = std::lerp(line.z(first), line.z(last), static_cast<float>(i - first) / length);
  }
}

/// Offers a shadow's pixels a cheap path from the farther side, and marks them by negating its
/// cost. A bridge wins over it.
template <class Unlike>
void shade(const Line& line, int first, int last, const Unlike& unlike) {
  const int far = line.z(first) > line.z(last) ? first : last;
  const int step = far == first ? 1 : -1;
  float cost = 0;
  for (int i = far + step; i > first && i < last; i += step) {
    cost += kShadowStep + kShadowColourCost * static_cast<float>(unlike(i, i - step));
    if (line.cost(i) != kUnreached && line.cost(i) >= -cost) continue;
    line.cost(i) = -cost;
    line.z(i) = line.z(far);
  }
}

/// Bridges or shades the holes that have a reading at each end. unlike(i, j) is the distance
/// between two of the line's colours.
template <class Unlike>
void close_holes(const Line& line, const Unlike& unlike) {
  for (int last = 0, first = -1; last < line.length; ++last) {
    if (!line.reading(last)) continue;
    if (first >= 0 && last > first + 1) {
      const bool solid = line.solid(first, -1) && line.solid(last, 1);
      if (one_surface(line, first, last)) {
        if (solid || last - first <= kLongestSparseBridge) bridge(line, first, last);
      } else if (solid && last - first - 1 <= kWidestShadow) {
        shade(line, first, last, unlike);
      }
    }
    first = last;
  }
}

/// Lets paths grow downwards and to the right (direction 1), or the other way (-1).
void sweep(ImageView<float> depth, PictureView guide, ImageView<float> costs, int direction) {
  for (int row = 0; row < depth.height; ++row) {
    const int y = direction > 0 ? row : depth.height - 1 - row;
    for (int column = 0; column < depth.width; ++column) {
      const int x = direction > 0 ? column : depth.width - 1 - column;
      if (costs(x, y) == 0) continue;
      const auto from = [&](int dx, int dy, float length) {
        const int u = x + dx * direction;
        const int v = y + dy * direction;
        if (u < 0 || u >= depth.width || v < 0 || v >= depth.height) return;
        if (costs(u, v) >= costs(x, y)) return;
        const float cost = costs(u, v) + length +
                           kColourCost * static_cast<float>(colour_distance(guide, x, y, u, v));
        if (cost >= costs(x, y)) return;
        costs(x, y) = cost;
        depth(x, y) = depth(u, v);
      };
      from(-1, 0, 1);
      from(0, -1, 1);
      from(-1, -1, 1.4F);
      from(1, -1, 1.4F);
    }
  }
}

}  // namespace

void fill_holes(ImageView<float> depth, PictureView guide, ImageView<float> costs) {
  for (int y = 0; y < depth.height; ++y) {
    for (int x = 0; x < depth.width; ++x) costs(x, y) = depth(x, y) > 0 ? 0 : kUnreached;
    close_holes({depth.row(y), 1, costs.row(y), 1, depth.width},
                [&](int i, int j) { return colour_distance(guide, i, y, j, y); });
  }
  for (int x = 0; x < depth.width; ++x) {
    close_holes({&depth(x, 0), depth.stride, &costs(x, 0), costs.stride, depth.height},
                [&](int i, int j) { return colour_distance(guide, x, i, x, j); });
  }
  // Bridged pixels are as good as readings from here on.
  for (int y = 0; y < depth.height; ++y) {
    for (float& cost : std::span(costs.row(y), depth.width)) {
      if (cost != kUnreached) cost = std::max(-cost, 0.0F);
    }
  }
  for (const int direction : {1, -1, 1}) sweep(depth, guide, costs, direction);
}

}  // namespace smalti::depth
