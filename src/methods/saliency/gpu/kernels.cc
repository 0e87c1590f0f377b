#include "methods/saliency/gpu/kernels.h"

#include <fmt/format.h>

#include "methods/saliency/graph/schemes.h"
#include "methods/saliency/slic/connect.h"

namespace smalti::salient {
namespace {

constexpr const char* kKernels =
#include "sums.cl.inc"
// Uses the sums.
#include "clusters.cl.inc"
#include "pairs.cl.inc"
#include "pieces.cl.inc"
    ;

constexpr const char* kSolver =
#include "solver.cl.inc"
    ;

/// A tile's sums have bits for no more than this.
int group_size_for(const gpu::Limits& limits) { return gpu::fit_group(limits, 256); }
int tile_width_for(const gpu::Limits& limits) { return gpu::fit_group(limits, 32); }

}  // namespace

std::string kernels_text(const gpu::Limits& limits) {
  static_assert(kLabOffsets[0] == 0 && kLabOffsets[1] == kLabOffsets[2]);
  return gpu::define("GROUP_SIZE", group_size_for(limits)) +
         gpu::define("TILE_WIDTH", tile_width_for(limits)) + gpu::define("LAB_SCALE", kLabScale) +
         gpu::define("LAB_OFFSET", kLabOffsets[1]) + gpu::define("SMALL_HANDICAP", kSmallHandicap) +
         kKernels;
}

/// The usual numbers of superpixels get a thread each.
int solver_group_size(const gpu::Limits& limits) { return gpu::fit_group(limits, 512); }

std::string solver_text(const gpu::Limits& limits, bool in_local_memory) {
  return gpu::define("GROUP_SIZE", solver_group_size(limits)) + gpu::define("PARTS", kEnergyParts) +
         gpu::define("IN_LOCAL_MEMORY", in_local_memory) + gpu::define("SWEEPS", Admm::kSweeps) +
         gpu::define_float("PENALTY", Admm::kPenalty) +
         gpu::define_float("DAMPING", Admm::kDamping) +
         gpu::define_float("LEAST_JUMP", Admm::kLeastJump) + kSolver;
}

Kernels::Kernels(gpu::Device& device)
    : group_size(group_size_for(device.limits())), tile_width(tile_width_for(device.limits())) {
  if (group_size < kEnergyParts) {
    throw Error(fmt::format("saliency needs groups of {} threads, which {} cannot run",
                            kEnergyParts, device.label()));
  }
  gpu::Program& program = device.program(kernels_text(device.limits()));
  const auto kernel = [&](const char* name) { return program.kernel(name, group_size); };
  convert = kernel("convert");
  assign = kernel("assign");
  find_runs = kernel("find_runs");
  join_runs = kernel("join_runs");
  merge = kernel("merge");
  choose = kernel("choose");
  join_chosen = kernel("join_chosen");
  count_pieces = kernel("count_pieces");
  number_pieces = kernel("number_pieces");
  describe = kernel("describe");
  paint = kernel("paint");
  compare = kernel("compare");
}

}  // namespace smalti::salient
