// Keeping pixels out of the air between two surfaces.
#include <algorithm>
#include <cmath>

#include "methods/depth/sensor.h"

namespace smalti::depth {
namespace {

Tiling bands(ImageView<const float> image) { return {image.width, image.height, 1024, 32, 0}; }

/// The depth that pixel (x, y) should have, if it flies between the pixels two steps to each side.
/// Requires three steps of room on each.
std::optional<float> landing(ImageView<const float> depth, PictureView guide, const Noise& noise,
                             int x, int y, int dx, int dy) {
  const auto at = [&](int i) { return depth(x + i * dx, y + i * dy); };
  const float z = at(0);
  const float back = at(-2);
  const float ahead = at(2);
  const float gap = std::min(std::abs(z - back), std::abs(z - ahead));
  if (gap <= kCliff * z) return std::nullopt;
  if ((back < z) != (z < ahead) || std::min({z, back, ahead, at(-3), at(3)}) <= 0)
    return std::nullopt;
  const float slope = std::max(std::abs(at(-3) - back), std::abs(at(3) - ahead));
  const float sigma = noise.sigma * std::pow(z / noise.median, noise.power);
  if (gap <= 3 * slope + 4 * sigma) return std::nullopt;
  // Three pixels in a row at one depth are a thin thing of their own.
  if (std::max(std::abs(at(-1) - z), std::abs(at(1) - z)) < gap / 4) return std::nullopt;
  const auto cost = [&](int i) {
    return std::abs(z - at(i)) *
           static_cast<float>(30 + colour_distance(guide, x, y, x + i * dx, y + i * dy));
  };
  return cost(-2) < cost(2) ? back : ahead;
}

/// The surfaces among the four samples round a cell, each as a range of depth.
class Surfaces {
 public:
  Surfaces(ImageView<const float> samples, int x, int y) {
    const auto at = [&](int i, int j) {
      return samples(std::clamp(x + i, 0, samples.width - 1),
                     std::clamp(y + j, 0, samples.height - 1));
    };
    // A slope goes on past the cell on both sides, and a cliff does not.
    float slope = 0;
    for (int k = 0; k < 2; ++k) {
      slope =
          std::max({slope, std::min(std::abs(at(0, k) - at(-1, k)), std::abs(at(2, k) - at(1, k))),
                    std::min(std::abs(at(k, 0) - at(k, -1)), std::abs(at(k, 2) - at(k, 1)))});
    }
    float z[4] = {at(0, 0), at(1, 0), at(0, 1), at(1, 1)};
    std::sort(z, z + 4);
    low_[0] = high_[0] = z[0];
    for (int i = 1; i < 4; ++i) {
      if (z[i] - z[i - 1] > kCliff * z[i] + std::min(1.5F * slope, 0.2F * z[i]))
        low_[count_++] = z[i];
      high_[count_ - 1] = z[i];
    }
  }

  float nearest(float z) const {
    int i = 0;
    while (i + 1 < count_ && z - high_[i] > low_[i + 1] - z) ++i;
    return std::clamp(z, low_[i], high_[i]);
  }

 private:
  float low_[4];
  float high_[4];
  int count_ = 1;
};

}  // namespace

void land_flying_pixels(ImageView<const float> depth, PictureView guide, const Noise& noise,
                        ImageView<float> out, Workers& workers) {
  workers.for_each_tile(bands(depth), [&](const Rectangle& tile, Scratch) {
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
      for (int x = tile.x; x < tile.x + tile.width; ++x) {
        std::optional<float> landed;
        if (x >= 3 && x + 3 < depth.width) landed = landing(depth, guide, noise, x, y, 1, 0);
        if (!landed && y >= 3 && y + 3 < depth.height)
          landed = landing(depth, guide, noise, x, y, 0, 1);
        out(x, y) = landed.value_or(depth(x, y));
      }
    }
  });
}

void keep_to_surfaces(ImageView<const float> samples, const Grid& grid, ImageView<float> enlarged,
                      Workers& workers) {
  const auto cell = [](const Axis& axis, int pixel) {
    return static_cast<int>(std::floor(axis.sample_at(pixel)));
  };
  // The first pixel of the next cell.
  const auto cell_end = [&](const Axis& axis, int pixel, int limit) {
    const double next = axis.step * (cell(axis, pixel) + 1) + axis.offset;
    return std::clamp(static_cast<int>(std::ceil(next)), pixel + 1, limit);
  };
  workers.for_each_tile(bands(enlarged), [&](const Rectangle& tile, Scratch) {
    for (int top = tile.y, bottom = 0; top < tile.y + tile.height; top = bottom) {
      bottom = cell_end(grid.y, top, tile.y + tile.height);
      for (int left = tile.x, right = 0; left < tile.x + tile.width; left = right) {
        right = cell_end(grid.x, left, tile.x + tile.width);
        const Surfaces surfaces(samples, cell(grid.x, left), cell(grid.y, top));
        for (int y = top; y < bottom; ++y) {
          for (int x = left; x < right; ++x) enlarged(x, y) = surfaces.nearest(enlarged(x, y));
        }
      }
    }
  });
}

}  // namespace smalti::depth
