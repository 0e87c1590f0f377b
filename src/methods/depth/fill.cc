// A hole within one surface is bridged by a straight line. Any other pixel copies the reading that
// is nearest along a path that avoids changes of colour, so that none lands between two surfaces.
// Paths are cheaper from far surfaces, since a hole beside an edge is usually the nearer's shadow.
#include <algorithm>
#include <cmath>
#include <limits>

#include "methods/depth/sensor.h"

namespace smalti::depth {
namespace {

constexpr float kUnreached = std::numeric_limits<float>::infinity();
constexpr int kSlopeBase = 4;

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
void bridge(const Line& line) {
  for (int last = 0, first = -1; last < line.length; ++last) {
    if (!line.reading(last)) continue;
    if (first >= 0 && last > first + 1 && one_surface(line, first, last)) {
      const auto length = static_cast<float>(last - first);
      for (int i = first + 1; i < last; ++i) {
        if (line.cost(i) <= length) continue;
        line.cost(i) = length;
        line.z(i) = std::lerp(line.z(first), line.z(last), static_cast<float>(i - first) / length);
      }
    }
    first = last;
  }
}

/// Lets paths grow downwards and to the right (direction 1), or the other way (-1).
void sweep(ImageView<float> depth, PictureView guide, float median, ImageView<float> costs,
           int direction) {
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
        const float nearness = std::clamp(median / depth(u, v), 0.25F, 8.0F);
        const float step = length + 0.25F * static_cast<float>(colour_distance(guide, x, y, u, v));
        const float cost = costs(u, v) + step * nearness * nearness * nearness * nearness;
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

void fill_holes(ImageView<float> depth, PictureView guide, float median, ImageView<float> costs) {
  for (int y = 0; y < depth.height; ++y) {
    for (int x = 0; x < depth.width; ++x) costs(x, y) = depth(x, y) > 0 ? 0 : kUnreached;
    bridge({depth.row(y), 1, costs.row(y), 1, depth.width});
  }
  for (int x = 0; x < depth.width; ++x) {
    bridge({&depth(x, 0), depth.stride, &costs(x, 0), costs.stride, depth.height});
  }
  // Bridged pixels are as good as readings from here on.
  for (int y = 0; y < depth.height; ++y) {
    for (int x = 0; x < depth.width; ++x) costs(x, y) = depth(x, y) > 0 ? 0 : kUnreached;
  }
  for (const int direction : {1, -1, 1}) sweep(depth, guide, median, costs, direction);
}

}  // namespace smalti::depth
