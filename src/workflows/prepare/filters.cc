#include "workflows/prepare/filters.h"

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/execution.h"
#include "workflows/prepare/kernels.h"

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

    // Each row, each slice or the whole volume goes between copies of its two ends.
    const std::size_t count = stride * volume.grid.size[axis];
    const std::size_t margin = reach * stride;
    const std::size_t parts = volume.voxels.size() / count;
    padded.resize(parts * (count + 2 * margin));
    const auto repeat = [&](const float* end, float* to) {
      if (stride == 1) return std::fill_n(to, reach, *end);
      for (int k = 0; k < reach; ++k) to = std::copy_n(end, stride, to);
      return to;
    };
    float* to = padded.data();
    for (std::size_t i = 0; i < parts; ++i) {
      const float* part = &volume.voxels[i * count];
      to = repeat(part + count - stride, std::copy_n(part, count, repeat(part, to)));
    }
    for (std::size_t i = 0; i < parts; ++i) {
      convolve(&padded[i * (count + 2 * margin) + margin], stride, weights,
               {&volume.voxels[i * count], count});
    }
  }
  return volume;
}

}  // namespace smalti
