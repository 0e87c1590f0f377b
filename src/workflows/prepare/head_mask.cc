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

struct Air {
  float level;
  float deviation;
};

/// The noise outside the head. Exact zeros are padding, unless there is little else.
Air measure_air(const Volume& volume, const Mask& head, float floor) {
  std::vector<float> noise;
  std::size_t outside = 0;
  const std::size_t stride = sampling_stride(volume);
  for (std::size_t i = 0; i < volume.voxels.size(); i += stride) {
    if (head.voxels[i] != 0) continue;
    ++outside;
    if (volume.voxels[i] != 0) noise.push_back(volume.voxels[i]);
  }
  if (noise.size() <= outside / 5) return {floor, 0};
  const float level = median(noise);
  // From the lower side, which ghosts and clutter do not reach.
  return {level, level - quantile(noise, 0.16)};
}

Mask closed(const Mask& mask) { return eroded(filled(dilated(mask, kGapRadius)), kGapRadius); }

/// Everything that is brighter than the air of an MR. Closing would join specks of noise into one
/// mass, so a noisy scan is smoothed until its air stays clear of the skin's level.
Mask mr_signal(Volume volume) {
  constexpr int kMostSmoothings = 4;
  constexpr float kClearDeviations = 5;
  constexpr float kLiftedAir = 0.1F;
  for (int round = 0;; ++round) {
    Volume smoother = blurred(volume, 0.7 * std::ranges::min(volume.grid.spacing()));
    std::vector<float> values = some_values(volume);
    float floor = std::min(quantile(values, 0.1), 0.0F);
    // Heavy noise lifts the air of a magnitude image so far from 0 that it would pass for tissue.
    std::vector<float> smooth_values = some_values(smoother);
    if (const float low = quantile(smooth_values, 0.1);
        low > kLiftedAir * quantile(smooth_values, 0.9))
      floor = low;
    const float tissue = tissue_level(std::move(values), floor);
    const Mask bright = filled(dilated(above(smoother, (floor + tissue) / 2), kGapRadius));
    const Air air = measure_air(volume, bright, floor);
    const double skin = kSkinLevel * (tissue - air.level);
    if (round == kMostSmoothings || kClearDeviations * air.deviation <= skin) {
      return above(volume, air.level + skin);
    }
    volume = std::move(smoother);
  }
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
  Mask fine(grid);
  for_each_row(share, grid, [&](std::span<const float> shares, int y, int z) {
    std::ranges::transform(shares, &fine(0, y, z), [](float v) { return v > 0.45F; });
  });
  return fine;
}

}  // namespace

bool in_hounsfield_units(const Volume& volume) {
  const std::vector<float> values = some_values(volume);
  const auto air = std::ranges::count_if(values, [](float v) { return v > -1100 && v < -900; });
  const auto soft = std::ranges::count_if(values, [](float v) { return v > -150 && v < 150; });
  return std::min(air, soft) > std::ssize(values) / 50;
}

Mask head_mask(const Volume& volume) {
  const Volume coarse = shrunk(volume, kSpacing);
  // Without a margin, closing would join the head to any edge of the grid that it comes near.
  const Box field{voxels_in(coarse.grid, kGapRadius + kSpacing, coarse.grid.size),
                  coarse.grid.size};
  const Grid padded = cropped(coarse.grid, Box{{}, field.size}.grown(field.origin));

  const bool ct = in_hounsfield_units(coarse);
  Mask signal = ct ? above(coarse, kSkinHu) : mr_signal(coarse);
  bridge_blank_slices(signal);
  signal = extended(signal, padded);

  // Bone is bright in a CT, which needs no closing that might join the head to its rest.
  const Mask head = without_clutter(signal, ct ? filled(signal) : closed(signal));
  if (bounding_box(head.view(), field).empty() || !surrounded_by_air(head, field)) {
    return Mask(volume.grid, 1);
  }
  return refined(head, volume.grid);
}

}  // namespace smalti
