// The time and memory of the competition alone, on a square slide that is all crowded tissue.
//
//   bench-competition SIDE default|paper THREADS
//
// SIDE is in pixels of 0.25 um. Every tile has the same generated candidates, for 16,000 nuclei
// a square millimetre. Each nucleus has 1.1 or 30 of them, as in real tissue.
#include "methods/nuclei/competition.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <cstdio>
#include <exception>
#include <random>

#include "core/execution.h"
#include "core/option_types.h"
#include "methods/nuclei/model.h"
#include "smalti/error.h"

namespace smalti::nuclei {
namespace {

constexpr int kSpacing = 16;

std::vector<Candidate> tile_of_candidates(const Detector& detector) {
  const bool paper = detector.options().preset == Preset::kPaper;
  std::mt19937 random(1);
  const auto pixels = [&](int least, int most) {
    return std::uniform_int_distribution(least * kSubpixels, most * kSubpixels)(random);
  };
  std::vector<double> deltas(detector.model().settings().iterations);
  for (int i = 0; i < std::ssize(deltas); ++i) {
    deltas[i] = detector.model().traits().delta.at(i, static_cast<int>(deltas.size()));
  }
  std::discrete_distribution<std::uint16_t> iteration(deltas.begin(), deltas.end());
  std::vector<Candidate> candidates;
  for (int y = kSpacing / 2; y < detector.grid().side(); y += kSpacing) {
    for (int x = kSpacing / 2; x < detector.grid().side(); x += kSpacing) {
      for (int left = paper ? 30 : 1 + static_cast<int>(random() % 10 == 0); left > 0; --left) {
        Candidate one{x * kSubpixels + pixels(-2, 2), y * kSubpixels + pixels(-2, 2)};
        one.semi_major = pixels(5, 9);
        one.semi_minor = pixels(3, 5);
        one.angle = random();
        one.score = random() | 0x8000;
        one.iteration = paper ? iteration(random) : 0;
        candidates.push_back(one);
      }
    }
  }
  return candidates;
}

void measure(int side, const NucleiOptions& options) {
  const Detector detector({side, side, {0.25}}, options);
  const std::vector<Candidate> pattern = tile_of_candidates(detector);
  Competition competition(detector, [](std::span<const Nucleus>) {});
  const Stopwatch watch;
  for (std::size_t tile = 0; tile < detector.grid().size(); ++tile) {
    const Rectangle core = detector.grid().tile(tile);
    std::vector<Candidate> candidates;
    candidates.reserve(pattern.size());
    for (Candidate one : pattern) {
      if (one.x >= core.width * kSubpixels || one.y >= core.height * kSubpixels) continue;
      one.x += core.x * kSubpixels;
      one.y += core.y * kSubpixels;
      candidates.push_back(one);
    }
    competition.add(tile, std::move(candidates));
  }
  const NucleiSummary summary = competition.finish();
  const double seconds = watch.seconds();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{} births, {} nuclei, {:.2f} s, {:.0f} megapixels a second, {} MB\n", summary.births,
             summary.nuclei, seconds, 1e-6 * side * side / seconds, usage.ru_maxrss / 1024);
}

}  // namespace
}  // namespace smalti::nuclei

int main(int argc, char** argv) try {
  using namespace smalti;
  if (argc != 4) throw InputError("usage: bench-competition SIDE default|paper THREADS");
  NucleiOptions options;
  Context context;
  set_option(option_table(options), "preset", argv[2]);
  set_option(option_table(context), "threads", argv[3]);
  run_job(context, [&] { nuclei::measure(parse_integer(argv[1]).value_or(0), options); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
