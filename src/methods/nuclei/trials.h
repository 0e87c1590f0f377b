// The published model's work on pixels: Poisson births with random marks, each tried by its
// Bhattacharyya distance.
#pragma once

#include <cstdint>
#include <vector>

#include "methods/nuclei/candidate.h"
#include "methods/nuclei/random.h"
#include "smalti/image.h"

namespace smalti::nuclei {

/// The marks' limits, in pixels.
constexpr int kShortestMajor = 5;
constexpr int kLongestMajor = 16;
constexpr float kShortestMinor = 3.5F;
/// Over all iterations, at a pixel where the birth map is 1: the mean, and the most.
constexpr int kBirthsPerPlace = 12;
constexpr int kMostBirthsPerPlace = 4 * kBirthsPerPlace - 1;
/// The pixels on each side of a window that are only context.
constexpr int kTrialMargin = kLongestSemiAxis;

struct TrialRules {
  std::uint64_t key;
  /// Of the window's corner, in the frame.
  int x;
  int y;
  float least_distance;
};

/// A birth that has at least the least distance.
struct Hit {
  /// The low 48 bits give its marks.
  std::uint64_t draw;
  float distance;
  /// Its pixel, in the window.
  std::uint16_t x;
  std::uint16_t y;

  bool operator==(const Hit&) const = default;
};

/// Draws the number of a place's births.
const Lottery& births_of_a_place();

/// Small ellipses are the more common, and few are twice as long as wide.
Candidate marks_of(std::uint64_t draw);

/// The hits of an RGB window, less its margin.
std::vector<Hit> try_births(PictureView window, const TrialRules& rules);

}  // namespace smalti::nuclei
