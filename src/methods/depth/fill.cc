// A hole within one surface is bridged by a straight line. Any other pixel copies the reading that
// is nearest along a path that avoids changes of colour, so that none lands between two surfaces.
// A narrow hole between two surfaces is usually the nearer's shadow, so there the farther is
// favoured.
#include <algorithm>
#include <bit>
#include <cmath>

#include "methods/depth/sensor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/depth/fill.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/depth/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smalti::depth::HWY_NAMESPACE {
namespace {

constexpr float kUnreached = 1e30F;  ///< Finite, so that read_row() keeps it.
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
  const float start = line.z(first);
  const float slope = (line.z(last) - start) / length;
  for (int i = first + 1; i < last; ++i) {
    if (line.cost(i) > 0 && line.cost(i) <= length) continue;
    line.cost(i) = length;
    line.z(i) = start + slope * static_cast<float>(i - first);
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

/// Bridges or shades the hole that ends at the reading `last`, if it starts at one too.
/// unlike(i, j) is the distance between two of the line's colours.
template <class Unlike>
void close_hole(const Line& line, int last, const Unlike& unlike) {
  int first = last - 1;
  while (first >= 0 && !line.reading(first)) --first;
  if (first < 0) return;
  const bool solid = line.solid(first, -1) && line.solid(last, 1);
  if (one_surface(line, first, last)) {
    if (solid || last - first <= kLongestSparseBridge) bridge(line, first, last);
  } else if (solid && last - first - 1 <= kWidestShadow) {
    shade(line, first, last, unlike);
  }
}

/// Calls use(i) where `costs` has a reading and `before` has none.
template <class Use>
void for_each_hole_end(const float* costs, const float* before, int count, const Use& use) {
  for (int i = 0; i < count; i += kLanes) {
    const auto is_reading = [&](const float* row) HWY_ATTR {
      return hn::Eq(hn::LoadN(kFloats, row + i, count - i), all(0));
    };
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(kFloats, hn::AndNot(is_reading(before), is_reading(costs)), bytes);
    for (unsigned ends = bytes[0] | bytes[1] << 8; ends != 0; ends &= ends - 1) {
      use(i + std::countr_zero(ends));
    }
  }
}

bool has_hole(const float* costs, int count) {
  Floats most = all(0);
  for (int i = 0; i < count; i += kLanes) {
    most = hn::Max(most, hn::LoadN(kFloats, costs + i, count - i));
  }
  return hn::ReduceMax(kFloats, most) > 0;
}

constexpr int kSpan = 256;

/// Part of a row, with a column more on each side.
struct Span {
  static constexpr int kRoom = kSpan + 2 + 2 * kMostLanes;

  void read(ImageView<const float> depths, PictureView guide, ImageView<const float> costs, int x,
            int y, int count) {
    read_row(depths, x - 1, y, count + 2, 1, z);
    read_row(costs, x - 1, y, count + 2, 1, cost);
    read_row(guide, x - 1, y, count + 2, Colours::kRgb, colour);
  }

  float z[kRoom] = {};
  float cost[kRoom] = {};
  std::uint32_t colour[kRoom] = {};
};

/// Offers each pixel the paths of its three neighbours in the row before and of the one before it
/// in its own. Of equal paths, it takes the first of: its own, along the row, straight, diagonal.
void grow_paths(Span& row, const Span& before, int count, int direction) {
  for (int done = 0; done < count; done += kLanes) {
    const int x = 1 + (direction > 0 ? done : round_up(count, kLanes) - kLanes - done);
    const Floats own = load(row.cost + x);
    if (hn::AllTrue(kFloats, hn::Eq(own, all(0)))) continue;
    const auto step = [&](const Span& from, int dx, float length) HWY_ATTR {
      const Floats unlike = rgb_distance(load(row.colour + x), load(from.colour + x + dx));
      return hn::MulAdd(unlike, all(kColourCost), all(length));
    };
    Floats cost = own;
    Floats z = load(row.z + x);
    for (const int dx : {0, -direction, direction}) {
      const Floats offer = load(before.cost + x + dx) + step(before, dx, dx == 0 ? 1 : 1.4F);
      z = hn::IfThenElse(hn::Lt(offer, cost), load(before.z + x + dx), z);
      cost = hn::Min(offer, cost);
    }
    // An offer along the row must be under this: the least cost so far, or if that is not the
    // pixel's own, the next float.
    const Ints bits = hn::BitCast(kInts, cost);
    const Floats limit =
        hn::IfThenElse(hn::Lt(cost, own), hn::BitCast(kFloats, bits + hn::Set(kInts, 1)), own);
    float limits[kLanes];
    float steps[kLanes];
    store(limit, limits);
    store(step(row, -direction, 1), steps);
    const int lanes = std::min(kLanes, count + 1 - x);
    const auto inside = hn::FirstN(kFloats, lanes);
    store(hn::IfThenElse(inside, cost, own), row.cost + x);
    store(hn::IfThenElse(inside, z, load(row.z + x)), row.z + x);
    for (int n = 0, i = direction > 0 ? 0 : lanes - 1; n < lanes; ++n, i += direction) {
      const float offer = row.cost[x + i - direction] + steps[i];
      if (offer >= limits[i]) continue;
      row.cost[x + i] = offer;
      row.z[x + i] = row.z[x + i - direction];
    }
  }
}

/// Lets paths grow downwards and to the right (direction 1), or the other way (-1). What repeats
/// beyond the image offers no cheaper path.
void sweep(ImageView<float> depth, PictureView guide, ImageView<float> costs, int direction) {
  Span row;
  Span before;
  const int spans = divide_up(depth.width, kSpan);
  for (int j = 0; j < depth.height; ++j) {
    const int y = direction > 0 ? j : depth.height - 1 - j;
    for (int i = 0; i < spans; ++i) {
      const int x = kSpan * (direction > 0 ? i : spans - 1 - i);
      const int count = std::min(kSpan, depth.width - x);
      if (!has_hole(&costs(x, y), count)) continue;
      row.read(depth, guide, costs, x, y, count);
      before.read(depth, guide, costs, x, y - direction, count);
      grow_paths(row, before, count, direction);
      std::copy_n(row.cost + 1, count, &costs(x, y));
      std::copy_n(row.z + 1, count, &depth(x, y));
    }
  }
}

}  // namespace

void fill_all(ImageView<float> depth, PictureView guide, ImageView<float> costs) {
  const int width = depth.width;
  for (int y = 0; y < depth.height; ++y) {
    const Line row{depth.row(y), 1, costs.row(y), 1, width};
    for (int x = 0; x < width; ++x) row.costs[x] = row.depth[x] > 0 ? 0 : kUnreached;
    for_each_hole_end(row.costs + 1, row.costs, width - 1, [&](int x) {
      close_hole(row, x + 1, [&](int i, int j) { return colour_distance(guide, i, y, j, y); });
    });
  }
  for (int y = 1; y < depth.height; ++y) {
    for_each_hole_end(costs.row(y), costs.row(y - 1), width, [&](int x) {
      close_hole({&depth(x, 0), depth.stride, &costs(x, 0), costs.stride, depth.height}, y,
                 [&](int i, int j) { return colour_distance(guide, x, i, x, j); });
    });
  }
  // Bridged pixels are as good as readings from here on.
  for (int y = 0; y < depth.height; ++y) {
    for (int x = 0; x < width; x += kLanes) {
      const Floats cost = hn::LoadN(kFloats, &costs(x, y), width - x);
      hn::StoreN(
          hn::IfThenElse(hn::Eq(cost, all(kUnreached)), cost, hn::Max(hn::Neg(cost), all(0))),
          kFloats, &costs(x, y), width - x);
    }
  }
  for (const int direction : {1, -1, 1}) sweep(depth, guide, costs, direction);
}

}  // namespace smalti::depth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::depth {

HWY_EXPORT(fill_all);

void fill_holes(ImageView<float> depth, PictureView guide, ImageView<float> costs) {
  HWY_DYNAMIC_DISPATCH(fill_all)(depth, guide, costs);
}

}  // namespace smalti::depth
#endif
