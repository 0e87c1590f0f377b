#include "workflows/prepare/filters.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/execution.h"

namespace smalti {

Extent voxels_in(const Grid& grid, double millimetres, const Extent& limit) {
  const Point spacing = grid.spacing();
  Extent count;
  for (int i = 0; i < 3; ++i) {
    // Just under a half rounds up, so that rounding errors cannot decide a ratio such as 1.5.
    count[i] = static_cast<int>(std::clamp(millimetres / spacing[i] + 0.501, 1.0, 1.0 * limit[i]));
  }
  return count;
}

template <class T>
Volume shrunk(const BasicVolume<T>& volume, const Box& box, double spacing) {
  const Extent factor = voxels_in(volume.grid, spacing, box.size);
  Grid grid = volume.grid;
  Affine to_fine;
  Extent origin;
  for (int i = 0; i < 3; ++i) {
    grid.size[i] = (box.size[i] + factor[i] - 1) / factor[i];
    origin[i] = box.origin[i] - (grid.size[i] * factor[i] - box.size[i]) / 2;
    to_fine.rows[i][i] = factor[i];
    to_fine.rows[i][3] = origin[i] + 0.5 * (factor[i] - 1);
  }
  grid.to_world = grid.to_world * to_fine;
  // Blocks that overhang the box repeat its edge.
  const auto fine = [&](int axis, int block, int step) {
    return std::clamp(origin[axis] + block * factor[axis] + step, box.origin[axis],
                      box.end(axis) - 1);
  };

  Volume result(grid);
  const float share = 1 / static_cast<float>(voxel_count(factor));
  parallel_for(grid.size[2], [&](std::size_t slice) {
    const auto z = static_cast<int>(slice);
    std::vector<float> sums(box.size[0]);
    for (int y = 0; y < grid.size[1]; ++y) {
      std::ranges::fill(sums, 0);
      for_each_voxel({{}, {1, factor[1], factor[2]}}, [&](int, int dy, int dz) {
        const T* row = &volume(box.origin[0], fine(1, y, dy), fine(2, z, dz));
        for (std::size_t x = 0; x < sums.size(); ++x) sums[x] += row[x];
      });
      float* row = &result(0, y, z);
      for (int dx = 0; dx < factor[0]; ++dx) {
        for (int x = 0; x < grid.size[0]; ++x)
          row[x] += share * sums[fine(0, x, dx) - box.origin[0]];
      }
    }
  });
  return result;
}

template Volume shrunk(const Volume&, const Box&, double);
template Volume shrunk(const Mask&, const Box&, double);

namespace {

/// to[i] is the sum of weights[k] (from[i - k stride] + from[i + k stride]).
void convolve(const float* from, std::ptrdiff_t stride, const std::vector<float>& weights,
              std::ptrdiff_t count, float* to) {
  // The sums of a block stay in registers.
  const auto block = [&]<int kWidth>(std::ptrdiff_t at) {
    std::array<float, kWidth> sums{};
    for (std::ptrdiff_t k = 0; k < std::ssize(weights); ++k) {
      const float* before = from + at - k * stride;
      const float* after = from + at + k * stride;
#pragma omp simd
      for (int i = 0; i < kWidth; ++i) sums[i] += weights[k] * (before[i] + after[i]);
    }
    std::ranges::copy(sums, to + at);
  };
  constexpr int kBlock = 16;
  for (std::ptrdiff_t at = 0; at < count; at += count < kBlock ? 1 : kBlock) {
    count < kBlock ? block.operator()<1>(at)
                   : block.operator()<kBlock>(std::min(at, count - kBlock));
  }
}

}  // namespace

Volume blurred(Volume volume, double sigma, double cut) {
  const Point spacing = volume.grid.spacing();
  std::vector<float> padded;
  std::ptrdiff_t stride = 1;
  for (int axis = 0; axis < 3; stride *= volume.grid.size[axis++]) {
    const double width = sigma / spacing[axis];
    const auto reach = static_cast<int>(std::min(cut * width, volume.grid.size[axis] - 1.0));
    if (reach == 0) continue;
    const auto bell = [&](int shift) { return std::exp(-0.5 * shift * shift / (width * width)); };
    double total = 0;
    for (int shift = -reach; shift <= reach; ++shift) total += bell(shift);
    std::vector<float> weights(reach + 1);
    for (int k = 0; k <= reach; ++k) weights[k] = static_cast<float>(bell(k) / total);
    weights[0] /= 2;

    // A row, a slice or the whole volume at a time, between copies of its two ends.
    const std::ptrdiff_t count = stride * volume.grid.size[axis];
    padded.resize(count + 2 * reach * stride);
    float* inner = padded.data() + reach * stride;
    for (std::ptrdiff_t start = 0; start < std::ssize(volume.voxels); start += count) {
      float* part = volume.voxels.data() + start;
      std::copy_n(part, count, inner);
      for (std::ptrdiff_t i = 0; i < reach * stride; ++i) {
        inner[-1 - i] = inner[stride - 1 - i];
        inner[count + i] = inner[count - stride + i];
      }
      convolve(inner, stride, weights, count, part);
    }
  }
  return volume;
}

}  // namespace smalti
