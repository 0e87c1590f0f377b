#include "methods/synthesis/noise.h"

#include <algorithm>
#include <cmath>

#include "core/box.h"
#include "core/statistics.h"
#include "methods/synthesis/options.h"
#include "smalti/error.h"

namespace smalti::synthesis {

double estimate_noise(const SynthesisInput& input) {
  const Extent& size = input.target.size;
  const Extent near = patch_size(3, input.spacing);
  const Extent stride{1, size[0], size[0] * size[1]};
  Extent margin{};
  std::vector<std::ptrdiff_t> steps;
  for (int axis = 0; axis < 3; ++axis) {
    if (near[axis] == 1 || size[axis] < 3) continue;
    margin[axis] = -1;
    steps.insert(steps.end(), {stride[axis], -stride[axis]});
  }
  const auto neighbours = static_cast<double>(steps.size());

  Box inner = Box{{}, size}.grown(margin);
  if (input.mask.data != nullptr) inner = bounding_box(input.mask, inner);
  constexpr std::size_t kEnoughVoxels = 250'000;
  const std::size_t rows = static_cast<std::size_t>(inner.size[1]) * inner.size[2];
  std::vector<double> residuals;
  for (std::size_t row = 0; row < rows; row += 1 + voxel_count(inner.size) / kEnoughVoxels) {
    const int y = inner.origin[1] + static_cast<int>(row % inner.size[1]);
    const int z = inner.origin[2] + static_cast<int>(row / inner.size[1]);
    for (int x = inner.origin[0]; x < inner.end(0); ++x) {
      if (input.mask.data != nullptr && input.mask(x, y, z) == 0) continue;
      const float* voxel = &input.target(x, y, z);
      double sum = 0;
      for (const std::ptrdiff_t step : steps) sum += static_cast<double>(voxel[step]) - *voxel;
      if (sum != 0) residuals.push_back(std::abs(sum) / neighbours);
    }
  }
  if (residuals.empty()) throw InputError("the target shows no noise to measure: give sigma");
  constexpr double kDeviationsPerMedian = 1.4826;
  return kDeviationsPerMedian * median(residuals) * std::sqrt(neighbours / (neighbours + 1));
}

}  // namespace smalti::synthesis
