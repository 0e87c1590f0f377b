// The thesis's synthesis job on generated heads.
#pragma once

#include "synthesis/atlas.h"
#include "workflows/phantom/phantom.h"

namespace smalti {

/// Generated heads in one pose, which fill the field of view as the thesis's do.
inline void replace_by_heads(TexturedAtlas& atlas) {
  const Grid grid = centred_grid(atlas.target.grid.size, {1, 1, 1.5});
  const int atlases = static_cast<int>(atlas.sources.size());
  for (int i = 0; i <= atlases; ++i) {
    Phantom head = make_phantom(i + 1, grid, {.pose = Pose{}});
    (i < atlases ? atlas.sources[i] : atlas.target) = std::move(head.mr);
    if (i < atlases) atlas.outputs[i] = std::move(head.ct);
    atlas.mask = std::move(head.head);
  }
}

}  // namespace smalti
