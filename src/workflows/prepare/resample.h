// Moving volumes between grids.
#pragma once

#include <functional>
#include <span>

#include "core/box.h"
#include "smalti/volume.h"

namespace smalti {

enum class Interpolation {
  kLinear,
  kNearest,
  kLabel,  ///< The value with the most trilinear weight among 8 neighbours; the lowest on a tie.
};

/// The volume's values at the voxels of `onto`. Beyond the volume, its edge voxels repeat. A map
/// that puts every voxel within 1% of a voxel's centre copies the values exactly.
Volume resample(const Volume& volume, const Grid& onto, const Affine& onto_world_to_volume_world,
                Interpolation interpolation);

/// Gives use(values, y, z) each row of the volume as it lies on `onto`, trilinearly, on any thread.
void for_each_row(const Volume& volume, const Grid& onto,
                  const std::function<void(std::span<const float>, int, int)>& use);

/// Moves in millimetres along the world's x, y and z, on one grid.
using Warp = std::array<Volume, 3>;

/// As resample() above, with each voxel of `onto` moved by the warp before the map is applied.
Volume resample(const Volume& volume, const Grid& onto, const Warp& warp,
                const Affine& onto_world_to_volume_world, Interpolation interpolation);

/// The nearest voxel's value; 0 beyond the mask's grid.
Mask resample(const Mask& mask, const Grid& onto, const Affine& onto_world_to_mask_world);

/// The nearest voxel's value, however far beyond the mask's grid.
Mask extended(const Mask& mask, const Grid& onto);

/// The voxels of `onto` that lie within the grid.
Mask field_of(const Grid& grid, const Grid& onto, const Affine& onto_world_to_grid_world = {});

/// The same voxel centres, with the axes permuted and flipped to be nearest to right, anterior and
/// superior. Every storage order of a grid gives the same result.
Grid canonical(const Grid& grid);

/// The box's voxels as a grid of their own. The box may reach beyond the grid.
Grid cropped(const Grid& grid, const Box& box);

}  // namespace smalti
