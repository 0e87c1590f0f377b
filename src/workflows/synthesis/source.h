// Scans that are matched by their patches.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "workflows/synthesis/intensity.h"

namespace smalti::synthesis {

/// One subject's scans: masked, and corrected for bias.
struct Source {
  Volume volume;
  Mask head;
  Distribution values;
  bool is_ct = false;  ///< In Hounsfield units.
  /// Further contrasts, on the same grid.
  std::vector<Volume> others;
};

/// Scans after the first are aligned to it if they lie on another grid, unless `aligned`.
Source read_source(std::span<const std::filesystem::path> paths, bool aligned);

/// Brings a further contrast to the scale on which it counts as much as `target`'s first.
float weight_of(const Volume& other, const Mask& head, const Source& target);

}  // namespace smalti::synthesis
