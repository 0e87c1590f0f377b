// Times the synthesis kernel on the thesis's job (222x222x112 voxels, 10 atlases, search 9, patch
// 3) beside direct loops, on each instruction set and each GPU. It needs no file-format library.
#include "smalti/synthesis.h"

#include <fmt/format.h>
#include <hwy/targets.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>

#include "smalti/devices.h"
#include "synthesis/atlas.h"
#include "synthesis/reference.h"
#include "vector_peak.h"
#include "workflows/phantom/phantom.h"

namespace smalti {
namespace {

constexpr Extent kSize{222, 222, 112};
constexpr int kAtlases = 10;
const SynthesisOptions kPaper{.preset = Preset::kPaper, .sigma = TexturedAtlas::kNoise};

SynthesisResult best_of_three(const SynthesisInput& input, const SynthesisOptions& options,
                              const Context& context) {
  SynthesisResult best = synthesize(input, options, context);
  for (int i = 1; i < 3; ++i) {
    const SynthesisSummary again = synthesize(input, options, context).summary;
    if (again.seconds < best.summary.seconds) best.summary = again;
  }
  return best;
}

double rate(const SynthesisSummary& summary) { return summary.comparisons / summary.seconds; }

/// The cost of a comparison does not vary, so a run of rows stands for the volume.
struct DirectLoops {
  static constexpr int kFirstRow = 56 * kSize[1] - 32;
  static constexpr int kRows = 64;

  DirectLoops(const SynthesisInput& input, const std::vector<int>& thread_counts)
      : values(voxel_count(kSize)) {
    const reference::Published loops(input, {.sigma = TexturedAtlas::kNoise});
    for (const int threads : thread_counts) {
      const Stopwatch stopwatch;
      run_job({.threads = threads}, [&] {
        parallel_for(kRows, [&](std::size_t i) {
          const int row = kFirstRow + static_cast<int>(i);
          loops.compute(row, row + 1, values);
        });
      });
      rates.push_back(1.0 * kRows * kSize[0] * kAtlases * 729 / stopwatch.seconds());
    }
  }

  double difference(const std::vector<float>& result) const {
    double worst = 0;
    for (int i = kFirstRow * kSize[0]; i < (kFirstRow + kRows) * kSize[0]; ++i) {
      worst = std::max(worst, std::abs(result[i] - values[i]));
    }
    return worst;
  }

  std::vector<double> values;
  std::vector<double> rates;
};

void time_published(const SynthesisInput& input, const std::vector<int>& thread_counts) {
  const DirectLoops direct(input, thread_counts);
  fmt::print("\nPublished method, no air\n{:16}{:>8}{:>9}{:>14}{:>14}{:>8}{:>12}\n", "", "threads",
             "seconds", "comparisons/s", "direct loops", "ratio", "error (HU)");
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (target == HWY_SSE2) continue;  // It is there for old machines, and takes minutes.
    hwy::SetSupportedTargetsForTest(target);
    double one_thread = 0;
    for (std::size_t i = 0; i < thread_counts.size(); ++i) {
      const SynthesisResult result = best_of_three(input, kPaper, {.threads = thread_counts[i]});
      const SynthesisSummary& summary = result.summary;
      if (i == 0) one_thread = rate(summary);
      fmt::print("{:16}{:8}{:9.2f}{:14.3g}{:14.3g}{:8.0f}{:12.3f}\n", summary.device,
                 thread_counts[i], summary.seconds, rate(summary), direct.rates[i],
                 rate(summary) / direct.rates[i], direct.difference(result.voxels));
    }
    const double peak = vector_peak();
    fmt::print("  a core's peak is {:.3g} operations/s: time for {:.1f} a comparison\n", peak,
               peak / one_thread);
  }
  hwy::SetSupportedTargetsForTest(0);
}

void time_everywhere(const char* title, const SynthesisInput& input,
                     const SynthesisOptions& options) {
  fmt::print("\n{}\n", title);
  const SynthesisResult expected = best_of_three(input, options, {});
  fmt::print("  {:10}{:8.3f} s for {} voxels\n", "cpu", expected.summary.seconds,
             expected.summary.voxels);
  for (const DeviceEntry& device : list_devices()) {
    // PoCL's processor device shows correctness, not speed.
    if (!device.usable || device.id == "cpu" || device.description.starts_with("pthread")) continue;
    const SynthesisResult result = best_of_three(input, options, {.device = device.id});
    float worst = 0;
    for (std::size_t i = 0; i < result.voxels.size(); ++i) {
      worst = std::max(worst, std::abs(result.voxels[i] - expected.voxels[i]));
    }
    fmt::print("  {:10}{:8.3f} s, kernel {:.1f} ms, within {:.3f} HU of the cpu ({})\n", device.id,
               result.summary.seconds, 1e3 * result.summary.kernel_seconds.value_or(0), worst,
               device.description);
  }
}

/// Generated heads in one pose, which fill the field of view as the thesis's do.
void replace_by_heads(TexturedAtlas& atlas) {
  const Grid grid = centred_grid(kSize, {1, 1, 1.5});
  for (int i = 0; i <= kAtlases; ++i) {
    Phantom head = make_phantom(i + 1, grid, {.pose = Pose{}});
    (i < kAtlases ? atlas.sources[i] : atlas.target) = std::move(head.mr);
    if (i < kAtlases) atlas.outputs[i] = std::move(head.ct);
    atlas.mask = std::move(head.head);
  }
}

void run() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  TexturedAtlas atlas(kSize, kAtlases);
  const auto peak_megabytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
  };
  const double before = peak_megabytes();
  synthesize(atlas.input());
  fmt::print("Memory: {:.0f} MB with the volumes, {:.0f} MB at the default's peak\n", before,
             peak_megabytes());

  std::vector<int> thread_counts{1};
  if (thread_count({}) > 1) thread_counts.push_back(thread_count({}));
  time_published(atlas.input(), thread_counts);
  time_everywhere("Published method, no air, all threads", atlas.input(), kPaper);
  time_everywhere("Default, no air", atlas.input(), {});
  replace_by_heads(atlas);
  time_everywhere("Default, a generated head", atlas.input(), {});
  fmt::print("  {:10}{:8.3f} s on one thread\n", "cpu",
             best_of_three(atlas.input(), {}, {.threads = 1}).summary.seconds);
}

}  // namespace
}  // namespace smalti

int main() {
  try {
    smalti::run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
