// Labels as runs of equal pixels along rows.
#pragma once

#include <cstdint>
#include <vector>

#include "smalti/image.h"

namespace smalti::salient {

struct Runs {
  std::vector<std::int32_t> end;    ///< The column past each run.
  std::vector<std::int32_t> label;  ///< Of each run.
  std::vector<int> first;           ///< The first run of each row, and then the number of runs.
};

Runs find_runs(ImageView<const std::int32_t> labels);

/// The reverse of find_runs().
void paint_runs(const Runs& runs, ImageView<std::int32_t> labels);

}  // namespace smalti::salient
