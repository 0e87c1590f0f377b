#include "workflows/prepare/fixed_image.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/box.h"
#include "workflows/prepare/cell.h"
#include "workflows/prepare/morphology.h"

namespace smalti {
namespace {

/// About `count` points spread evenly over a region, the same on every call. They avoid the
/// voxels' centres, where interpolation would favour alignments that put grid upon grid. A crop
/// is cut round what matters in it, so there the points crowd towards the middle.
std::vector<Sample> spread_samples(const Volume& image, const Mask& region, int count, bool crop) {
  const Extent& size = region.grid.size;
  const auto voxels = static_cast<double>(std::ranges::count_if(region.voxels, std::identity()));
  if (voxels == 0) return {};
  // A sparse region gets fewer points, not a longer search.
  const double cells = count * std::min(static_cast<double>(voxel_count(size)) / voxels, 20.0);
  // One point in each cell of a lattice, taken in storage order to suit the cache.
  const double pitch = std::cbrt(static_cast<double>(voxel_count(size)) / cells);
  Extent lattice;
  for (int i = 0; i < 3; ++i)
    lattice[i] = static_cast<int>(std::max(std::round(size[i] / pitch), 1.0));

  const Affine to_image = image.grid.to_world.inverse();
  // Roberts's low-discrepancy sequence places each point within its cell.
  constexpr Point kStep{0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
  Point jitter{0.5, 0.5, 0.5};
  std::vector<Sample> samples;
  for_each_voxel({{}, lattice}, [&](int x, int y, int z) {
    const Extent cell{x, y, z};
    Point p;
    for (int i = 0; i < 3; ++i) {
      jitter[i] += kStep[i];
      if (jitter[i] >= 1) jitter[i] -= 1;
      double offset = 2 * (cell[i] + jitter[i]) / lattice[i] - 1;
      if (crop) offset *= (1 + offset * offset * offset * offset) / 2;
      p[i] = (offset + 1) / 2 * (size[i] - 1);
    }
    if (nearest(region.view(), p) == 0) return;
    const Point world = region.grid.to_world(p);
    samples.push_back({world, Cell(image.view(), to_image(world)).value()});
  });
  return samples;
}

}  // namespace

double distance(const std::vector<Sample>& samples, const Affine& a, const Affine& b) {
  double sum = 0;
  for (const Sample& sample : samples) {
    const Point p = a(sample.position);
    const Point q = b(sample.position);
    for (int i = 0; i < 3; ++i) sum += (p[i] - q[i]) * (p[i] - q[i]);
  }
  return std::sqrt(sum / std::max(static_cast<double>(samples.size()), 1.0));
}

FixedImage::FixedImage(const Volume& volume, const Mask& mask, Contrasts kind)
    : contrasts(kind), shape(shape_of(mask)), pyramid(volume, mask, shape.radius, kind) {
  if (pyramid.blank()) return;
  constexpr std::array<int, 3> kCounts{1800, 6000, 24000};
  const bool crop = std::ranges::all_of(pyramid.inside.voxels, std::identity());
  const Mask region = dilated(pyramid.inside, 2 * resolution(shape.radius, kCoarse));
  for (const Level level : {kCoarse, kMiddle, kFine}) {
    // A crop spends no samples on air.
    const int count = crop ? kCounts[level] * 3 / 5 : kCounts[level];
    samples[level] = spread_samples(pyramid.levels[level], region, count, crop);
  }
  body = spread_samples(pyramid.levels[kMiddle], pyramid.inside, kCounts[kMiddle], false);
  const Mask deep = eroded(pyramid.inside, 0.25 * shape.radius);
  core = spread_samples(pyramid.levels[kMiddle], deep, kCounts[kMiddle], crop);
}

}  // namespace smalti
