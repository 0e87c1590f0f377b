#include "methods/depth/damage.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

#include "methods/depth/weights.h"

namespace smalti::depth {
namespace {

constexpr int kSizes = 8;   // Of a step: 1, 2, 3 to 4, 5 to 8 and so on.
constexpr int kShapes = 4;  // Alone, with a shoulder, part of a ramp, or with an overshoot.
constexpr int kBends = 4;   // Changes of step that are counted: at least 1, 2, 4 and 8.
constexpr int kBlock = 16;
constexpr int kPeriods = 4;  // 16, 8, 4 and 2 pixels.
static_assert(kDamageFeatures == kSizes * kShapes + 1 + kBends * kPeriods);

constexpr int kLongestLine = 2048;
constexpr int kSamples = 40'000;  // In each direction.

struct Tally {
  int steps[kSizes][kShapes] = {};
  int pixels = 0;
  // Summed over the two directions.
  double bends[kBends] = {};
  double waves[kBends][kPeriods] = {};
  double chance[kBends] = {};
};

/// Bends at each place along parallel lines.
using Profiles = std::array<std::array<int, kLongestLine>, kBends>;

void tally_line(const int* levels, int length, Tally& tally, Profiles& profiles) {
  for (int i = 2; i + 1 < length; ++i) {
    const int step = levels[i] - levels[i - 1];
    if (step == 0) continue;
    const int sign = step > 0 ? 1 : -1;
    const int size = sign * step;
    const int before = sign * (levels[i - 1] - levels[i - 2]);
    const int after = sign * (levels[i + 1] - levels[i]);
    const int most = std::max(before, after);
    const int least = std::min(before, after);
    const int slack = size > 2 ? 1 : 0;
    const int shape = least < -slack ? 3 : most <= slack ? 0 : 2 * most < size ? 1 : 2;
    ++tally
          .steps[std::min<int>(std::bit_width(static_cast<unsigned>(size - 1)), kSizes - 1)][shape];
    const int bend = size - least;
    for (int b = 0; b < kBends; ++b) profiles[b][i] += bend >= 1 << b ? 1 : 0;
  }
  tally.pixels += length;
}

void tally_grid(const Profiles& profiles, int length, Tally& tally) {
  for (int b = 0; b < kBends; ++b) {
    // The root keeps one long straight edge from passing for a grid.
    double phases[kBlock] = {};
    for (int start = 2; start + kBlock < length; start += kBlock) {
      double sum = 0;
      double squares = 0;
      for (int i = 0; i < kBlock; ++i) {
        const double value = std::sqrt(static_cast<float>(profiles[b][start + i]));
        phases[i] += value;
        sum += value;
        squares += value * value;
      }
      tally.bends[b] += sum;
      tally.chance[b] += squares - sum * sum / kBlock;
    }
    for (int p = 0; p < kPeriods; ++p) {
      const std::complex<double> turn = std::polar(1.0, 2 * std::numbers::pi * (1 << p) / kBlock);
      std::complex<double> wave = 0;
      for (const double phase : phases) wave = wave * turn + phase;
      tally.waves[b][p] += std::norm(wave);
    }
  }
}

template <class T>
void tally_direction(ImageView<const T> depth, float level, bool across, Tally& tally) {
  const int whole = across ? depth.width : depth.height;
  const int length = std::min(whole, kLongestLine);
  const int lines = across ? depth.height : depth.width;
  const std::ptrdiff_t step = across ? 1 : depth.stride;
  const float scale = 1 / level;
  Profiles profiles{};
  int levels[kLongestLine];
  // An odd spacing visits every line of a block.
  const int spacing = static_cast<int>(std::int64_t{lines} * length / kSamples) | 1;
  for (int line = spacing / 2; line < lines; line += spacing) {
    const T* first = (across ? &depth(0, line) : &depth(line, 0)) + (whole - length) / 2 * step;
    for (int i = 0; i < length; ++i)
      levels[i] = static_cast<int>(std::rint(first[i * step] * scale));
    tally_line(levels, length, tally, profiles);
  }
  tally_grid(profiles, length, tally);
}

}  // namespace

DamageEvidence damage_evidence(const Source& depth, float level) {
  Tally tally;
  for (const bool across : {true, false}) {
    std::visit([&](auto view) { tally_direction(view, level, across, tally); }, depth);
  }
  DamageEvidence evidence{};
  auto feature = evidence.features.begin();
  const auto add = [&](double value) { *feature++ = static_cast<float>(value); };
  double steps = 1;
  for (const auto& size : tally.steps) {
    for (const int count : size) steps += count;
  }
  for (const auto& size : tally.steps) {
    for (const int count : size) add(std::log(count / steps + 5e-4) / 2 + 2.5);
  }
  add(std::log(steps / (tally.pixels + 1) + 0.01) + 1);
  for (int b = 0; b < kBends; ++b) {
    for (int p = 0; p < kPeriods; ++p) {
      const double beyond_chance = std::max(tally.waves[b][p] - tally.chance[b], 0.0);
      add(10 * std::sqrt(beyond_chance) / (tally.bends[b] + 50));
    }
    const double grid = (tally.waves[b][1] + tally.waves[b][2]) / (2 * tally.chance[b] + 1);
    evidence.grid = std::max(evidence.grid, static_cast<float>(std::sqrt(grid)));
  }
  return evidence;
}

Damage estimate_damage(const Source& depth, float level) {
  const DamageEvidence evidence = damage_evidence(depth, level);
  const float* weight = kDamageWeights.data();
  const auto neuron = [&](const auto& inputs) {
    float sum = 0;
    for (const float input : inputs) sum += *weight++ * input;
    return sum + *weight++;
  };
  std::array<float, kDamageHidden> hidden;
  for (float& unit : hidden) unit = std::max(neuron(evidence.features), 0.0F);
  const double qp = 30 + 10 * neuron(hidden);
  const float log_odds = neuron(hidden);
  return {std::clamp(qp, 0.0, 51.0), log_odds > 1 && evidence.grid > 1.5F};
}

}  // namespace smalti::depth
