#include "workflows/atlas/clutter.h"

#include "workflows/prepare/filters.h"
#include "workflows/prepare/head_mask.h"
#include "workflows/prepare/morphology.h"
#include "workflows/prepare/resample.h"
#include "workflows/synthesis/scan.h"

namespace smalti::synthesis {
namespace {

/// Millimetres beyond the MR's outline that are kept, for skin that is faint in it.
constexpr double kSkinMargin = 2;
/// An MR shows the skin if this share of a shell so many millimetres thick round its mask is
/// outside the CT's head too. A rest covers less than half of a head; round a stripped brain there
/// is skull.
constexpr double kLeastOpenShare = 0.35;
constexpr double kShell = 8;
/// Millimetres beyond the MR's field that a target may yet reach.
constexpr double kFieldMargin = 10;

bool shows_the_skin(const Mask& mr_head, const Mask& ct_head) {
  const Mask head = resample(mr_head, shrunk(mr_head, kShell / 4).grid, {});
  Mask shell = dilated(head, kShell);
  const Mask covered = field_of(ct_head.grid, shell.grid);
  for (std::size_t i = 0; i < shell.voxels.size(); ++i)
    shell.voxels[i] &= covered.voxels[i] != 0 && head.voxels[i] == 0;
  return share_within(shell, resample(ct_head, shell.grid, {})) <= 1 - kLeastOpenShare;
}

}  // namespace

Volume without_clutter(const Pair& pair) {
  Volume ct = pair.output;
  const Grid grid = ct.grid;
  // A rest that touches the scalp is part of the head to the CT alone, but no MR shows it.
  // A head goes on beyond the edge of its scan.
  Mask kept = dilated(extended(pair.source.head, grid), kSkinMargin);
  if (const Mask own = head_mask(ct); !shows_the_skin(pair.source.head, own)) {
    for (std::size_t i = 0; i < kept.voxels.size(); ++i) kept.voxels[i] |= own.voxels[i];
  }
  const float air = background_of(ct, kept);
  for (std::size_t i = 0; i < kept.voxels.size(); ++i) {
    if (kept.voxels[i] == 0) ct.voxels[i] = air;
  }

  const Mask field = field_of(pair.source.volume.grid, grid);
  const Box box = bounding_box(field.view(), {{}, grid.size})
                      .grown(voxels_in(grid, kFieldMargin, grid.size))
                      .clipped(grid.size);
  if (box.empty() || box.size == grid.size) return ct;
  return resample(ct, cropped(grid, box), {}, Interpolation::kNearest);
}

}  // namespace smalti::synthesis
