// The enlarging network moves a pixel towards the samples of its colour. On a slope those are
// nearer or farther than it, so the colours' pattern would show in the depth.
#include <algorithm>
#include <array>
#include <cmath>

#include "methods/depth/enlarge.h"

namespace smalti::depth {
namespace {

/// Rounding to levels bends a plane's samples by up to 2. A smaller rise shows no pattern.
constexpr float kRounding = 2.5F;

/// Whether the rise across a cell's steeper diagonal goes on before and after it. That of a low
/// step, whose samples have been averaged into a ramp, does not.
bool goes_on(ImageView<const float> z, int x, int y) {
  const bool down = std::abs(z(x + 1, y + 1) - z(x, y)) >= std::abs(z(x + 1, y) - z(x, y + 1));
  const auto row = [&](int i) { return down ? y + i : y + 1 - i; };
  const float rise = z(x + 1, row(1)) - z(x, row(0));
  const auto is_inside = [&](int i) {
    const auto [top, bottom] = std::minmax({row(i), row(i + 1)});
    return x + i >= 0 && x + i + 1 < z.width && top >= 0 && bottom < z.height;
  };
  // At the map's edge, a second cell on the other side stands in.
  return std::ranges::all_of(std::array{-1, 1}, [&](int side) {
    const int i = is_inside(side) ? side : -2 * side;
    return !is_inside(i) || (z(x + i + 1, row(i + 1)) - z(x + i, row(i))) * rise >= rise * rise / 2;
  });
}

/// Whether the cell from (x, y) to (x + 1, y + 1) is part of a plane that slopes.
bool is_on_slope(ImageView<const float> z, int x, int y, float tolerance) {
  if (std::abs(z(x + 1, y) - z(x, y)) + std::abs(z(x, y + 1) - z(x, y)) <= tolerance) return false;
  for (int j = y; j <= y + 1; ++j) {
    for (int i = x; i <= x + 1; ++i) {
      const int u = std::clamp(i, 1, z.width - 2);
      const int v = std::clamp(j, 1, z.height - 2);
      if (std::abs(z(u - 1, j) - 2 * z(u, j) + z(u + 1, j)) > tolerance ||
          std::abs(z(i, v - 1) - 2 * z(i, v) + z(i, v + 1)) > tolerance) {
        return false;
      }
    }
  }
  return goes_on(z, x, y);
}

/// The first pixel of a cell. The outer cells reach to the picture's edges.
int first_pixel(const Axis& axis, int cell, int cells, int pixels) {
  if (cell == 0 || cell == cells) return cell == 0 ? 0 : pixels;
  return std::clamp(static_cast<int>(std::ceil(axis.step * cell + axis.offset)), 0, pixels);
}

/// Writes the bilinear interpolation over a run of cells in row `row`, from `begin` to `end`.
void interpolate(const Enlargement& job, int begin, int end, int row, const Target& out) {
  constexpr int kChunk = 128;
  const ImageView<const float> z = job.depth;
  const int top = first_pixel(job.grid.y, row, z.height - 1, job.guide.height);
  const int bottom = first_pixel(job.grid.y, row + 1, z.height - 1, job.guide.height);
  const int right = first_pixel(job.grid.x, end, z.width - 1, job.guide.width);
  for (int x = first_pixel(job.grid.x, begin, z.width - 1, job.guide.width); x < right;
       x += kChunk) {
    const int count = std::min(kChunk, right - x);
    float upper[kChunk];
    float lower[kChunk];
    for (int i = 0; i < count; ++i) {
      const double place = std::clamp<double>(job.grid.x.sample_at(x + i), begin, end);
      const int u = std::min(static_cast<int>(place), end - 1);
      const auto across = static_cast<float>(place - u);
      upper[i] = z(u, row) + across * (z(u + 1, row) - z(u, row));
      lower[i] = z(u, row + 1) + across * (z(u + 1, row + 1) - z(u, row + 1));
    }
    float values[kChunk];
    std::fill_n(values + (count - 1) / kMostLanes * kMostLanes, kMostLanes, 0.0F);
    for (int y = top; y < bottom; ++y) {
      const auto down = static_cast<float>(std::clamp(job.grid.y.sample_at(y) - row, 0.0, 1.0));
      for (int i = 0; i < count; ++i) values[i] = upper[i] + down * (lower[i] - upper[i]);
      write_row(out, x, y, count, 1, values);
    }
  }
}

}  // namespace

void flatten_slopes(const Enlargement& job, float level, const Target& out, Workers& workers) {
  const ImageView<const float> z = job.depth;
  if (z.width < 3 || z.height < 3) return;
  workers.for_each_tile({z.width - 1, z.height - 1, 512, 16, 0},
                        [&](const Rectangle& cells, Scratch) {
                          const int right = cells.x + cells.width;
                          for (int y = cells.y; y < cells.y + cells.height; ++y) {
                            for (int x = cells.x; x < right; ++x) {
                              const int begin = x;
                              while (x < right && is_on_slope(z, x, y, kRounding * level)) ++x;
                              if (x > begin) interpolate(job, begin, x, y, out);
                            }
                          }
                        });
}

}  // namespace smalti::depth
