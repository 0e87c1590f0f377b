#include "workflows/prepare/head_mask.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/box.h"
#include "core/statistics.h"
#include "workflows/prepare/filters.h"
#include "workflows/prepare/morphology.h"
#include "workflows/prepare/resample.h"

namespace smalti {
namespace {

// Lengths are in millimetres.
constexpr double kSpacing = 2;
constexpr double kGapRadius = 6.5;      // Bridges dark bone, nostrils and breaks in the scalp.
constexpr double kClutterRadius = 4.5;  // Anything thinner than this ball is not the head's bulk.
constexpr double kDetailReach = 6;      // How far thin parts, such as ears, are followed.
constexpr double kSkinLevel = 0.2;      // Where the skin lies, from air (0) to tissue (1).
constexpr float kSkinHu = -500;

template <class Predicate>
Mask where(const Volume& volume, Predicate predicate) {
  Mask mask(volume.grid);
  std::ranges::transform(volume.voxels, mask.voxels.begin(), predicate);
  return mask;
}

Mask above(const Volume& volume, float level) {
  return where(volume, [level](float value) { return value > level; });
}

std::vector<float> some_values(const Volume& volume) {
  std::vector<float> values;
  const std::size_t stride = sampling_stride(volume);
  for (std::size_t i = 0; i < volume.voxels.size(); i += stride) values.push_back(volume.voxels[i]);
  return values;
}

bool in_hounsfield_units(const std::vector<float>& values) {
  const auto air = std::ranges::count_if(values, [](float v) { return v > -1100 && v < -900; });
  const auto soft = std::ranges::count_if(values, [](float v) { return v > -150 && v < 150; });
  return std::min(air, soft) > std::ssize(values) / 50;
}

/// The median of the values that lie nearer to it than to the floor, found by iteration.
float tissue_level(std::vector<float> values, float floor) {
  double sum = 0;
  for (const float value : values) sum += value;
  auto level = static_cast<float>(sum / static_cast<double>(values.size()));
  for (int round = 0; round < 3; ++round) {
    std::erase_if(values, [&](float value) { return value < (floor + level) / 2; });
    if (values.empty()) break;
    level = median(values);
  }
  return level;
}

/// The level of the noise outside the head. Exact zeros are padding, unless there is little else.
float air_level(const Volume& volume, const Mask& head, float floor) {
  std::vector<float> noise;
  std::size_t outside = 0;
  const std::size_t stride = sampling_stride(volume);
  for (std::size_t i = 0; i < volume.voxels.size(); i += stride) {
    if (head.voxels[i] != 0) continue;
    ++outside;
    if (volume.voxels[i] != 0) noise.push_back(volume.voxels[i]);
  }
  return noise.size() > outside / 5 ? median(noise) : floor;
}

Mask closed(const Mask& mask) { return eroded(filled(dilated(mask, kGapRadius)), kGapRadius); }

/// Everything that is brighter than the air of an MR.
Mask mr_signal(const Volume& volume, std::vector<float> values) {
  const float floor = std::min(quantile(values, 0.1), 0.0F);
  const float tissue = tissue_level(std::move(values), floor);
  const Mask bright = filled(dilated(above(volume, (floor + tissue) / 2), kGapRadius));
  const float air = air_level(volume, bright, floor);
  return above(volume, air + kSkinLevel * (tissue - air));
}

/// A blank slice within a stack would cut the head in two, so it borrows from the one below.
void bridge_blank_slices(Mask& signal) {
  const Extent& size = signal.grid.size;
  const Box box = bounding_box(signal.view(), {{}, size});
  for (int z = box.origin[2] + 1; z < box.end(2); ++z) {
    if (!bounding_box(signal.view(), {{0, 0, z}, {size[0], size[1], 1}}).empty()) continue;
    std::copy(&signal(0, 0, z - 1), &signal(0, 0, z), &signal(0, 0, z));
  }
}

/// `solid` is the signal with the head's dark parts filled in.
Mask without_clutter(const Mask& signal, const Mask& solid) {
  const Mask bulk = large_components(eroded(solid, kClutterRadius), 0.2);
  Mask head = dilated(bulk, kClutterRadius);
  const Mask near = dilated(head, kDetailReach);
  for (std::size_t i = 0; i < head.voxels.size(); ++i) {
    head.voxels[i] |= near.voxels[i] & signal.voxels[i];
  }
  return closed(large_components(head, 0.2));
}

/// However tightly a box is cut round a head, its twelve edges lie mostly in the air.
bool surrounded_by_air(const Mask& head, const Box& box) {
  int balance = 0;
  for (int edge = 0; edge < 12; ++edge) {
    Box line = box;
    for (int side = 0; side < 2; ++side) {
      const int axis = (edge / 4 + 1 + side) % 3;
      if ((edge >> side & 1) != 0) line.origin[axis] = box.end(axis) - 1;
      line.size[axis] = 1;
    }
    for_each_voxel(line, [&](int x, int y, int z) { balance += head(x, y, z) != 0 ? -1 : 1; });
  }
  return balance > 0;
}

/// Interpolates, so that the outline does not show the coarse voxels.
Mask refined(const Mask& head, const Grid& grid) {
  Volume share(head.grid);
  std::ranges::copy(head.voxels, share.voxels.begin());
  return above(resample(share, grid, {}, Interpolation::kLinear), 0.45F);
}

}  // namespace

Mask head_mask(const Volume& volume) {
  Volume coarse = shrunk(volume, kSpacing);
  // Without a margin, closing would join the head to any edge of the grid that it comes near.
  const Box field{voxels_in(coarse.grid, kGapRadius + kSpacing, coarse.grid.size),
                  coarse.grid.size};
  const Grid padded = cropped(coarse.grid, Box{{}, field.size}.grown(field.origin));

  const std::vector<float> values = some_values(coarse);
  const bool ct = in_hounsfield_units(values);
  Mask signal = ct ? above(coarse, kSkinHu) : mr_signal(coarse, values);
  bridge_blank_slices(signal);
  std::ranges::copy(signal.voxels, coarse.voxels.begin());
  signal = above(resample(coarse, padded, {}, Interpolation::kNearest), 0);

  // Bone is bright in a CT, which needs no closing that might join the head to its rest.
  const Mask head = without_clutter(signal, ct ? filled(signal) : closed(signal));
  if (bounding_box(head.view(), field).empty() || !surrounded_by_air(head, field)) {
    return Mask(volume.grid, 1);
  }
  return refined(head, volume.grid);
}

}  // namespace smalti
