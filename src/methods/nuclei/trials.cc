#include "methods/nuclei/trials.h"

#include <algorithm>
#include <array>

#include "core/fork.h"
#include "methods/nuclei/bhattacharyya.h"
#include "methods/nuclei/blobs.h"

namespace smalti::nuclei {
namespace {

static_assert(kTrialMargin > kBlobReach && kTrialMargin > kLongestMajor + Sampling::kRingGap + 2);

void set_trial(Trials& trials, int index, std::int32_t centre, const Candidate& marks) {
  const Point along = direction(marks.angle);
  trials.centre[index] = centre;
  trials.major[index] = static_cast<float>(marks.semi_major) / kSubpixels;
  trials.minor[index] = static_cast<float>(marks.semi_minor) / kSubpixels;
  trials.cos[index] = along.x;
  trials.sin[index] = along.y;
}

}  // namespace

const Lottery& births_of_a_place() {
  return made_once([] {
    std::vector<double> weights = {1};
    for (int count = 1; count <= kMostBirthsPerPlace; ++count) {
      weights.push_back(weights.back() * kBirthsPerPlace / count);
    }
    return Lottery(std::move(weights));
  });
}

Candidate marks_of(std::uint64_t draw) {
  const float size = static_cast<float>(draw & 65535) / 65536;
  const float aspect = 0.5F + static_cast<float>((draw >> 16) & 65535) / (2 * 65536);
  const float major = kShortestMajor + (kLongestMajor - kShortestMajor) * size * size;
  const float minor = std::max(kShortestMinor, major * aspect);
  return {.semi_major = static_cast<std::uint16_t>(major * kSubpixels),
          .semi_minor = static_cast<std::uint16_t>(minor * kSubpixels),
          .angle = static_cast<std::uint16_t>(draw >> 32)};
}

std::vector<Hit> try_births(PictureView window, const TrialRules& rules) {
  const Blobs blobs = find_blobs(window, kTrialMargin);
  std::vector<Hit> hits;
  Trials trials;
  std::array<std::uint64_t, Trials::kSize> draws{};
  int count = 0;
  const auto measure_trials = [&] {
    measure_distances(blobs.darkness, count, trials);
    for (int i = 0; i < count; ++i) {
      if (trials.distance[i] < rules.least_distance) continue;
      hits.push_back({draws[i], trials.distance[i],
                      static_cast<std::uint16_t>(trials.centre[i] % window.width),
                      static_cast<std::uint16_t>(trials.centre[i] / window.width)});
    }
    count = 0;
  };

  const Lottery& births = births_of_a_place();
  for (const std::int32_t centre : blobs.places) {
    const std::uint64_t here =
        draw_at(rules.key, rules.x + centre % window.width, rules.y + centre / window.width);
    for (int left = births(here); left > 0; --left) {
      draws[count] = draw(here, left);
      set_trial(trials, count, centre, marks_of(draws[count]));
      if (++count == Trials::kSize) measure_trials();
    }
  }
  measure_trials();
  return hits;
}

}  // namespace smalti::nuclei
