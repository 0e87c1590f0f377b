// Queues trials.cl.
#include <algorithm>
#include <utility>

#include "core/rounding.h"
#include "methods/nuclei/bhattacharyya.h"
#include "methods/nuclei/blobs.h"
#include "methods/nuclei/gpu/models.h"
#include "methods/nuclei/gpu/search.h"

namespace smalti::nuclei {
namespace {

constexpr const char* kText =
#include "trials.cl.inc"
    ;

/// The threads that share a place's births. Most places have no more.
constexpr int kLanes = 16;
/// About three times what crowded tissue gives by default.
constexpr int kPixelsPerHit = 8;
constexpr int kGroupsPerUnit = 16;

static_assert(sizeof(Hit) == 16 && kHalfTurn == 65536);
static_assert(GpuSearch::kLeastSide * GpuSearch::kLeastSide * kMostBirthsPerPlace <=
              GpuSearch::kLeastCapacity);

enum Scratch : std::uint8_t { kRaw, kDarkness, kLines, kMiddles, kPlaces };

std::vector<std::size_t> scratch_for(int side) {
  const std::size_t whole = side + 2 * kTrialMargin;
  const std::size_t pixels = whole * whole;
  return {pixels, pixels, 4 * pixels, 2 * pixels, 4 * pixels};
}

/// As trials.cl's.
struct Rules {
  std::uint32_t key_low, key_high;
  int frame_x, frame_y;
  int window_x, window_y;
  float least_distance;
};

/// The kernels and their tables, which a device keeps between jobs.
class Kernels {
 public:
  explicit Kernels(gpu::Device& device) : ends_(device.buffer_of(births_of_a_place().ends())) {
    const std::string text = trials_program(device.limits());
    darken_ = kernel_of(device, text, "darken");
    sum_rows_ = kernel_of(device, text, "sum_rows");
    sum_middles_ = kernel_of(device, text, "sum_middles");
    find_places_ = kernel_of(device, text, "find_places");
    try_births_ = kernel_of(device, text, "try_births");

    const Sampling sampling;
    std::vector<Point> points(sampling.inside.begin(), sampling.inside.end());
    std::ranges::copy(sampling.ring, std::back_inserter(points));
    for (int i = 0; i < kDirections; ++i) points.push_back(direction(i * kHalfTurn / kDirections));
    points_ = device.buffer_of(points);
  }

  void launch(const GpuSearch::Piece& piece, const TrialRules& rules) const {
    gpu::Device& device = piece.device;
    const auto [x, y, width, height] = piece.part;
    const std::span<const gpu::Buffer> scratch = piece.scratch;
    const int pixels = width * height;
    const int groups = divide_up(pixels, darken_.group_size);
    device.launch(darken_, groups, piece.pixels, scratch[kRaw], scratch[kPlaces], piece.list,
                  pixels);
    device.launch(sum_rows_, groups, scratch[kRaw], scratch[kDarkness], scratch[kLines], width,
                  pixels);
    device.launch(sum_middles_, groups, scratch[kLines], scratch[kMiddles], width, pixels);
    device.launch(find_places_, groups, scratch[kLines], scratch[kMiddles], scratch[kPlaces], width,
                  height);
    device.launch(
        try_births_, std::min(groups, kGroupsPerUnit * device.limits().compute_units),
        scratch[kDarkness], scratch[kPlaces], points_, ends_, piece.list, piece.capacity, width,
        Rules{static_cast<std::uint32_t>(rules.key), static_cast<std::uint32_t>(rules.key >> 32),
              rules.x + x, rules.y + y, x, y, rules.least_distance});
  }

 private:
  gpu::Kernel darken_;
  gpu::Kernel sum_rows_;
  gpu::Kernel sum_middles_;
  gpu::Kernel find_places_;
  gpu::Kernel try_births_;
  gpu::Buffer ends_;
  gpu::Buffer points_;
};

}  // namespace

std::string trials_program(const gpu::Limits& limits) {
  using gpu::define;
  using gpu::define_float;
  return program_head(limits) + define("LANES", kLanes) + define("MARGIN", kTrialMargin) +
         define("BLOB_RADIUS", kBlobRadius) + define("BLOB_REACH", kBlobReach) +
         define("CONTRAST", kBlobContrast) + define("MOST_BIRTHS", kMostBirthsPerPlace) +
         define("SHORTEST_MAJOR", kShortestMajor) + define("LONGEST_MAJOR", kLongestMajor) +
         define_float("SHORTEST_MINOR", kShortestMinor) + define("SUBPIXELS", kSubpixels) +
         define("DIRECTIONS", kDirections) + define("INSIDE_PAIRS", Sampling::kInsidePairs) +
         define("RING_PAIRS", Sampling::kRingPairs) + define_float("RING_GAP", Sampling::kRingGap) +
         define_float("NOISE", Sampling::kNoise) + kText;
}

Trier try_births_on(std::shared_ptr<Gpu> gpu) {
  const Kernels& kernels = gpu->lease.device.state<Kernels>();
  const auto search = std::make_shared<GpuSearch>(
      std::move(gpu), GpuSearch::Needs{kTrialMargin, sizeof(Hit), kPixelsPerHit, scratch_for});
  return [&kernels, search](PictureView window, const TrialRules& rules) {
    return search->run<Hit>(window, [&](const auto& piece) { kernels.launch(piece, rules); });
  };
}

}  // namespace smalti::nuclei
