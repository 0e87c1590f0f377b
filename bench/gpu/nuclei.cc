// 16,384 x 16,384 pixels of 0.25 um, all crowded tissue, from the host's memory.
#include "smalti/nuclei.h"

#include <fmt/format.h>

#include <algorithm>

#include "check.h"
#include "methods/nuclei/gpu/models.h"
#include "nuclei/section.h"

namespace smalti::check {
namespace {

constexpr double kMpp = 0.25;
constexpr double kGoalPixelsPerMillisecond = 2e6;

/// About 440 nuclei a megapixel, as on real slides. The side is a multiple of 256.
Picture tissue(int side) {
  const int period = std::min(side, 1024);
  const Picture part = nuclei::grid_of_cells(period * kMpp, period * kMpp, 11.5, 3).scan({kMpp});
  Picture picture(side, side, 3);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; x += period) {
      std::copy_n(part.row(y % period), 3 * period, &picture(x, y));
    }
  }
  return picture;
}

std::size_t differing(const NucleiResult& expected, const NucleiResult& actual) {
  const auto [one, other] = std::ranges::mismatch(expected.nuclei, actual.nuclei);
  return std::max(expected.nuclei.end() - one, actual.nuclei.end() - other) +
         std::abs(expected.summary.births - actual.summary.births);
}

}  // namespace

void check_nuclei(Table& table) {
  const int side = table.quick() ? 256 : 16384;
  const Picture picture = tissue(side);
  const auto add = [&](const char* name, Preset preset, std::optional<double> goal) {
    table.add(
        {fmt::format("nuclei, {0}, {1}x{1}", name, side), 0, "nuclei", {}, goal},
        [&](const Context& context) {
          return detect_nuclei(picture, {kMpp}, {.preset = preset}, context);
        },
        differing);
  };
  add("default", Preset::kDefault, 1.0 * side * side / kGoalPixelsPerMillisecond);
  add("published", Preset::kPaper, {});
}

Sources nuclei_sources(const gpu::Limits& limits) {
  return {{"nuclei, default", nuclei::birth_map_program(limits)},
          {"nuclei, published", nuclei::trials_program(limits)}};
}

}  // namespace smalti::check
