// The birth map's speed on one core, for each instruction set: a tile of 1024 x 1024 pixels of
// 0.5 um with its margin, as the best of several runs. Megapixels are those of a 0.25 um slide.
//
//   bench-birth-map
#include "methods/nuclei/birth_map/birth_map.h"

#include <fmt/format.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>

#include "core/execution.h"

int main() {
  using namespace smalti;
  constexpr int kCore = 1024;
  constexpr int kSide = kCore + 2 * birth_map::kMargin;
  // Dark spots, as dense as nuclei in a tumour. Only the decoding's time depends on the pixels.
  Picture window(kSide, kSide, 3);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const bool inside = std::hypot(x % 26 - 13, y % 24 - 12) < 8;
      window(x, y, 0) = inside ? 85 : 220;
      window(x, y, 1) = inside ? 55 : 170;
      window(x, y, 2) = inside ? 140 : 210;
    }
  }
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    double best = HUGE_VAL;
    std::size_t proposals = 0;
    for (const Stopwatch all; all.seconds() < 0.5;) {
      const Stopwatch one;
      proposals = birth_map::propose(window).size();
      best = std::min(best, one.seconds());
    }
    fmt::print("{:8} {:5.0f} megapixels a second, {} proposals\n", hwy::TargetName(target),
               4e-6 * kCore * kCore / best, proposals);
  }
}
