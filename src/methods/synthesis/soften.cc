#include "methods/synthesis/soften.h"

#include <algorithm>
#include <cmath>

namespace smalti::synthesis {
namespace {

/// The Gaussian's standard deviation, in the finest voxels.
constexpr double kWidth = 0.6;
constexpr float kBackgroundShare = 0.8F;

/// The voxels along the box's faces are 0, and no value reaches further than them.
void blur(const Extent& size, const Point& spacing, float* values) {
  const double finest = std::ranges::min(spacing);
  std::vector<float> before(voxel_count(size));
  std::size_t step = 1;
  for (int axis = 0; axis < 3; step *= size[axis++]) {
    const double side = std::exp(-0.5 * std::pow(spacing[axis] / (finest * kWidth), 2));
    const auto share = static_cast<float>(side / (1 + 2 * side));
    std::copy_n(values, before.size(), before.begin());
    for (std::size_t i = 0; i < before.size(); ++i) values[i] *= 1 - 2 * share;
    for (std::size_t i = step; i < before.size(); ++i) values[i] += share * before[i - step];
    for (std::size_t i = step; i < before.size(); ++i) values[i - step] += share * before[i];
  }
}

}  // namespace

void soften(const Job& job, Tile& tile) {
  const Box box = tile.voted.grown(kSoftening);
  const std::size_t count = voxel_count(box.size);
  const std::size_t channels = tile.channels.size();
  const std::shared_ptr<float[]> sums(new float[2 * channels * count]());
  const float* from = tile.sums.get();
  float* weights = sums.get() + channels * count;
  for (std::size_t c = 0; c < channels; ++c) {
    float* voted = sums.get() + c * count;
    for_each_voxel({kSoftening, tile.voted.size},
                   [&](int x, int y, int z) { voted[voxel_index(box.size, x, y, z)] = *from++; });
    if (c == 0) continue;
    const float share = tile.channels[c].label == 0 ? kBackgroundShare : 1;
    float* soft = weights + c * count;
    for (std::size_t i = 0; i < count; ++i) soft[i] = share * voted[i];
    blur(box.size, job.input.spacing, soft);
    for (std::size_t i = 0; i < count; ++i) weights[i] += soft[i];
  }
  tile.voted = box;
  tile.sums = sums;
}

}  // namespace smalti::synthesis
