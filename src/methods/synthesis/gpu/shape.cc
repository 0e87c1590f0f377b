#include "methods/synthesis/gpu/shape.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace smalti::synthesis {
namespace {

constexpr const char* kKernel =
#include "match.cl.inc"
    ;

constexpr int kLanes = 32;
/// The floats that a thread may keep in registers if several groups are to share a compute unit,
/// and if one has it to itself.
constexpr int kSharingFloats = 140;
constexpr int kLoneFloats = 210;
/// Beyond this, even a brick of one centre lives in slow memory.
constexpr int kMostPatchRows = 11 * 11;

/// The macros of match.cl.
struct Layout {
  const Job& job;
  bool shuffles;
  int rows = 4;
  int brick_y = 1;
  int brick_z = 1;
  int chunk_x = 1;
  int chunk_y = 1;
  int groups_per_unit = 1;

  int centres() const { return brick_y * brick_z; }
  /// The rows and planes of a brick with this margin.
  int covered(const Extent& margin, int more_rows = 0) const {
    return (brick_y + 2 * margin[1] + more_rows) * (brick_z + 2 * margin[2]);
  }
  int register_floats() const {
    return 2 * covered(radius(job.patch)) + 2 * covered(job.spread()) + 2 * centres();
  }
  std::size_t local_memory() const {
    const int more_rows = (rows - 1) * brick_y + chunk_y - 1;
    const int atlas = (kLanes + chunk_x - 1) *
                      (covered(radius(job.patch), more_rows) + covered(job.spread(), more_rows));
    return sizeof(float) * (atlas + (shuffles ? 0 : centres() * rows * kLanes));
  }
};

/// The size of the fewest equal chunks of at most `most` that cover `size`.
int chunk_size(int size, int most) {
  const int chunks = (size + most - 1) / most;
  return (size + chunks - 1) / chunks;
}

/// The brick that fits the registers with the least margin for each centre.
void choose_brick(Layout& layout, int floats) {
  const Extent margin = radius(layout.job.patch);
  for (const int z : {4, 2, 1}) {
    for (const int y : {1, 2, 4, 6, 8}) {
      Layout trial = layout;
      trial.brick_y = y;
      trial.brick_z = z;
      if (trial.centres() <= 16 && trial.register_floats() <= floats && (z == 1 || margin[2] > 0) &&
          trial.covered(margin) * layout.centres() < layout.covered(margin) * trial.centres()) {
        layout.brick_y = y;
        layout.brick_z = z;
      }
    }
  }
}

/// The constants are the fastest that were measured on an H100.
void choose_group(Layout& layout) {
  choose_brick(layout, kSharingFloats);
  const bool mostly_margin = layout.covered(radius(layout.job.patch)) > 6 * layout.centres();
  if (mostly_margin) choose_brick(layout, kLoneFloats);
  layout.rows = mostly_margin || layout.brick_y < 4 ? 8 : 4;
  layout.groups_per_unit = mostly_margin ? 1 : layout.rows == 8 ? 2 : 3;
}

/// Shrinks the group and the chunks until they fit, and returns whether they do.
bool fit_group(Layout& layout, const gpu::Limits& limits) {
  const Extent& search = layout.job.search;
  const int most_rows = std::min(layout.rows, limits.group_size / kLanes);
  for (const int most_shifts : {11, 5, 1}) {
    layout.chunk_x = chunk_size(search[0], most_shifts);
    layout.chunk_y = chunk_size(search[1], most_shifts);
    for (layout.rows = most_rows; layout.rows > 0; layout.rows /= 2) {
      if (layout.local_memory() <= limits.local_memory) return true;
    }
  }
  return false;
}

}  // namespace

GpuShape fit_gpu_kernel(const Job& job, const gpu::Limits& limits) {
  Layout layout{job, limits.shuffle_width == kLanes};
  choose_group(layout);
  if (job.patch[1] * job.patch[2] > kMostPatchRows || !fit_group(layout, limits)) {
    throw InputError(fmt::format("a patch of {} is too large for this GPU: use the processor",
                                 fmt::join(job.patch, "x")));
  }

  std::string text;
  const auto define = [&](std::string_view name, const auto& value) {
    text += fmt::format("#define {} {}\n", name, value);
  };
  for (int axis = 0; axis < 3; ++axis) {
    define(fmt::format("PATCH_{}", "XYZ"[axis]), job.patch[axis]);
    define(fmt::format("SEARCH_{}", "XYZ"[axis]), job.search[axis]);
  }
  define("ADAPTIVE", int{job.adaptive});
  define("SHUFFLES", int{layout.shuffles});
  define("LANES", kLanes);
  define("ROWS", layout.rows);
  define("BRICK_Y", layout.brick_y);
  define("BRICK_Z", layout.brick_z);
  define("CHUNK_X", layout.chunk_x);
  define("CHUNK_Y", layout.chunk_y);
  define("GROUPS_PER_UNIT", layout.groups_per_unit);
  // Compilers for processors take minutes over unrolled code between barriers.
  define("UNROLLING", limits.is_processor ? R"("unroll 1")" : R"("unroll")");
  define("LARGEST_SOURCE", fmt::format("{:e}f", kLargestScaledSource));
  define("CHANNEL_SQUARE", int{Channel::kSquare});
  define("CHANNEL_LABEL", int{Channel::kLabel});
  return {text + kKernel,
          layout.rows * kLanes,
          layout.local_memory(),
          layout.groups_per_unit,
          {kLanes - (job.patch[0] - 1), layout.rows * layout.brick_y, layout.brick_z}};
}

}  // namespace smalti::synthesis
