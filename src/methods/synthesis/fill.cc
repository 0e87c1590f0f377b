#include "methods/synthesis/fill.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "methods/synthesis/tally.h"
#include "smalti/error.h"

namespace smalti::synthesis {
namespace {

enum State : std::uint8_t { kOutside, kKnown, kUnknown, kQueued };

/// The commonest value; the smallest of those that tie.
float commonest(std::vector<float>& values) {
  std::sort(values.begin(), values.end());
  float best = values[0];
  std::ptrdiff_t most = 0;
  for (auto run = values.begin(); run != values.end();) {
    const auto end = std::upper_bound(run, values.end(), *run);
    if (end - run > most) {
      most = end - run;
      best = *run;
    }
    run = end;
  }
  return best;
}

template <class Body>
void for_each_neighbour(const Extent& size, const Extent& voxel, Body&& body) {
  for_each_voxel(Box{voxel, {1, 1, 1}}.grown({1, 1, 1}).clipped(size), [&](int x, int y, int z) {
    body(Extent{x, y, z}, voxel_index(size, x, y, z));
  });
}

}  // namespace

void fill_unmatched(const Job& job, const Context& context, SynthesisResult& result) {
  if (result.summary.unmatched == 0) return;
  if (result.summary.unmatched == result.summary.voxels) {
    throw InputError(
        "no voxel of the target has a match: raise sigma, or bring the sources to the target's "
        "intensity scale");
  }
  const Extent& size = job.input.target.size;
  const std::uint8_t* mask = job.input.mask.data;
  std::vector<float>& values = result.voxels;
  std::vector<State> states(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    states[i] = std::isnan(values[i])             ? kUnknown
                : mask == nullptr || mask[i] != 0 ? kKnown
                                                  : kOutside;
  }

  float doubt = 1;
  if (job.input.want_uncertainty && !job.labels) {
    doubt = *std::max_element(result.uncertainty.begin(), result.uncertainty.end());
  }
  const auto assign = [&](std::size_t at, float value) {
    values[at] = value;
    if (job.input.want_uncertainty) result.uncertainty[at] = doubt;
    if (job.input.want_probabilities) result.probabilities[label_index(result, value)][at] = 1;
  };

  // Each round reads only what earlier rounds wrote, so the order within it is free.
  std::vector<Extent> front;
  for_each_voxel({{}, size}, [&](int x, int y, int z) {
    State& state = states[voxel_index(size, x, y, z)];
    if (state != kUnknown) return;
    for_each_neighbour(size, {x, y, z}, [&](const Extent&, std::size_t at) {
      if (states[at] == kKnown) state = kQueued;
    });
    if (state == kQueued) front.push_back({x, y, z});
  });
  while (!front.empty()) {
    constexpr std::size_t kChunk = 4096;
    parallel_for((front.size() + kChunk - 1) / kChunk, [&](std::size_t chunk) {
      throw_if_cancelled(context);
      std::vector<float> known;
      for (std::size_t i = chunk * kChunk; i < std::min(front.size(), (chunk + 1) * kChunk); ++i) {
        known.clear();
        for_each_neighbour(size, front[i], [&](const Extent&, std::size_t at) {
          if (states[at] == kKnown) known.push_back(values[at]);
        });
        const auto [x, y, z] = front[i];
        assign(voxel_index(size, x, y, z), job.labels ? commonest(known) : median(known));
      }
    });
    std::vector<Extent> next;
    for (const Extent& voxel : front) {
      states[voxel_index(size, voxel[0], voxel[1], voxel[2])] = kKnown;
      for_each_neighbour(size, voxel, [&](const Extent& neighbour, std::size_t at) {
        if (states[at] != kUnknown) return;
        states[at] = kQueued;
        next.push_back(neighbour);
      });
    }
    front = std::move(next);
  }

  // What is left is an island of the mask that has no match at all.
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (states[i] == kUnknown) assign(i, job.input.background);
  }
}

}  // namespace smalti::synthesis
