// Times the synthesis kernel on the thesis's job (222x222x112 voxels, 10 atlases, search 9, patch
// 3) beside direct loops, on each instruction set. It needs no file-format library.
#include "smalti/synthesis.h"

#include <fmt/format.h>
#include <hwy/targets.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>

#include "head_atlas.h"
#include "synthesis/atlas.h"
#include "synthesis/reference.h"
#include "vector_peak.h"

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

void time_default(const char* title, const SynthesisInput& input, int threads) {
  const SynthesisSummary summary = best_of_three(input, {}, {.threads = threads}).summary;
  fmt::print("{:32}{:8.3f} s for {} voxels\n", title, summary.seconds, summary.voxels);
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
  fmt::print("\nDefault\n");
  time_default("no air", atlas.input(), 0);
  replace_by_heads(atlas);
  time_default("a generated head", atlas.input(), 0);
  time_default("a generated head, one thread", atlas.input(), 1);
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
