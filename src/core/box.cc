#include "core/box.h"

namespace smalti {

Box bounding_box(const MaskView& mask, const Box& within) {
  Extent low = mask.size;
  Extent high{};
  for (int z = within.origin[2]; z < within.end(2); ++z) {
    for (int y = within.origin[1]; y < within.end(1); ++y) {
      const std::uint8_t* row = &mask(0, y, z);
      int first = within.origin[0];
      int last = within.end(0);
      while (first < last && row[first] == 0) ++first;
      while (first < last && row[last - 1] == 0) --last;
      if (first == last) continue;
      low = {std::min(low[0], first), std::min(low[1], y), std::min(low[2], z)};
      high = {std::max(high[0], last), std::max(high[1], y + 1), z + 1};
    }
  }
  if (high[0] == 0) return {};
  return {low, {high[0] - low[0], high[1] - low[1], high[2] - low[2]}};
}

}  // namespace smalti
