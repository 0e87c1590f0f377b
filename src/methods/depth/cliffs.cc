// Keeping pixels out of the air between two surfaces.
#include <algorithm>
#include <cmath>

#include "methods/depth/sensor.h"

namespace smalti::depth {
namespace {

constexpr int kBandWidth = 1024;

Tiling bands(ImageView<const float> image) {
  return {image.width, image.height, kBandWidth, 32, 0};
}

/// From z to the nearer of two depths that it lies between; not positive if it does not.
float gap_between(float a, float z, float b) {
  return std::min(z - std::min(a, b), std::max(a, b) - z);
}

/// How far the test for a flying pixel looks.
constexpr int kReach = 3;

class FlyingPixels {
 public:
  FlyingPixels(ImageView<const float> depth, PictureView guide, const Noise& noise)
      : depth_(depth), guide_(guide), noise_(noise) {}

  /// The depth that a pixel should have.
  float landed(int x, int y) const {
    const float z = depth_(x, y);
    const std::optional<float> surface = landing(x, y);
    if (!surface) return z;
    // It may be the tip of a surface that shows through a gap.
    const float tolerance = std::max(kCliff * z, 4 * sigma(z));
    for (int v = row(y - kReach); v <= row(y + kReach); ++v) {
      for (int u = column(x - kReach); u <= column(x + kReach); ++u) {
        if (std::abs(depth_(u, v) - z) <= tolerance && !landing(u, v)) return z;
      }
    }
    return *surface;
  }

 private:
  int column(int x) const { return std::clamp(x, 0, depth_.width - 1); }
  int row(int y) const { return std::clamp(y, 0, depth_.height - 1); }
  float sigma(float z) const { return noise_.sigma * std::pow(z / noise_.median, noise_.power); }

  std::optional<float> landing(int x, int y) const {
    const std::optional<float> across = landing(x, y, 1, 0);
    return across ? across : landing(x, y, 0, 1);
  }

  /// One of the depths two steps to each side, if the pixel hangs between them.
  std::optional<float> landing(int x, int y, int dx, int dy) const {
    const auto at = [&](int i) { return depth_(column(x + i * dx), row(y + i * dy)); };
    const auto unlike = [&](int i, int j) {
      return static_cast<float>(colour_distance(guide_, column(x + i * dx), row(y + i * dy),
                                                column(x + j * dx), row(y + j * dy)));
    };
    const float z = at(0);
    const float back = at(-2);
    const float ahead = at(2);
    const float gap = gap_between(back, z, ahead);
    if (gap <= kCliff * z || std::min({z, back, ahead, at(-3), at(3)}) <= 0) return std::nullopt;
    const float slope = std::max(std::abs(at(-3) - back), std::abs(at(3) - ahead));
    if (gap <= 3 * slope + 4 * sigma(z)) return std::nullopt;
    // A thin thing is three pixels wide, or has a colour that is no mixture of the two sides'.
    if (std::max(std::abs(at(-1) - z), std::abs(at(1) - z)) < gap / 4) return std::nullopt;
    if (unlike(0, -2) + unlike(0, 2) - unlike(-2, 2) > 60) return std::nullopt;
    return std::abs(z - back) * (30 + unlike(0, -2)) < std::abs(z - ahead) * (30 + unlike(0, 2))
               ? back
               : ahead;
  }

  ImageView<const float> depth_;
  PictureView guide_;
  Noise noise_;
};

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
  const FlyingPixels pixels(depth, guide, noise);
  workers.for_each_tile(bands(depth), [&](const Rectangle& tile, Scratch) {
    const int begin = std::max(tile.x, kReach);
    const int count = std::min(tile.x + tile.width, depth.width - kReach) - begin;
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
      std::copy_n(&depth(tile.x, y), tile.width, &out(tile.x, y));
      const auto land = [&](int from, int to) {
        for (int x = from; x < to; ++x) out(x, y) = pixels.landed(x, y);
      };
      if (y < kReach || y + kReach >= depth.height || count <= 0) {
        land(tile.x, tile.x + tile.width);
        continue;
      }
      land(tile.x, begin);
      land(begin + count, tile.x + tile.width);
      // Few pixels pass this first test, and the compiler vectorises it.
      float doubts[kBandWidth];
      const float* z = &depth(begin, y);
      const std::ptrdiff_t down = 2 * depth.stride;
      for (int i = 0; i < count; ++i) {
        const float gap = std::max(gap_between(z[i - 2], z[i], z[i + 2]),
                                   gap_between(z[i - down], z[i], z[i + down]));
        doubts[i] = gap - kCliff * z[i];
      }
      for (int i = 0; i < count; ++i) {
        if (doubts[i] > 0) out(begin + i, y) = pixels.landed(begin + i, y);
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
