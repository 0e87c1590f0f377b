// The thesis's job: 222x222x112 voxels, 10 atlases, search 9 and patch 3.
#include "smalti/synthesis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "check.h"
#include "head_atlas.h"
#include "methods/synthesis/gpu/shape.h"
#include "synthesis/atlas.h"

namespace smalti::check {
namespace {

double greatest_difference(const SynthesisResult& expected, const SynthesisResult& actual) {
  double worst = 0;
  for (std::size_t i = 0; i < expected.voxels.size(); ++i) {
    const double error = std::abs(actual.voxels[i] - expected.voxels[i]);
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  return worst;
}

}  // namespace

void check_synthesis(Table& table) {
  const Extent size = table.quick() ? Extent{30, 16, 8} : Extent{222, 222, 112};
  TexturedAtlas atlas(size, table.quick() ? 1 : 10);
  const auto add = [&](const char* name, const SynthesisOptions& options,
                       std::optional<double> goal) {
    table.add(
        {fmt::format("synthesis, {}, {}", name, fmt::join(size, "x")), 0.5, "HU", goal},
        [&](const Context& context) { return synthesize(atlas.input(), options, context); },
        greatest_difference);
  };
  add("published", {.preset = Preset::kPaper, .sigma = TexturedAtlas::kNoise}, 50);
  add("default", {}, {});
  if (table.quick()) return;
  replace_by_heads(atlas);
  add("default, a head", {}, {});
}

Sources synthesis_sources(const gpu::Limits& limits) {
  const auto text = [&](bool adaptive) {
    const SynthesisInput input;
    return synthesis::fit_gpu_kernel(
               {.input = input, .search = {9, 9, 9}, .patch = {3, 3, 3}, .adaptive = adaptive},
               limits)
        .text;
  };
  return {{"synthesis, published", text(false)}, {"synthesis, default", text(true)}};
}

}  // namespace smalti::check
