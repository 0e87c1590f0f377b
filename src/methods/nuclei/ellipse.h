// The geometry of candidates. What decides a result uses only the operations that IEEE 754 rounds
// exactly, none of them fused, and tables of whole numbers, so it is the same on every processor.
#pragma once

#include <span>

#include "methods/nuclei/candidate.h"
#include "methods/nuclei/tiling.h"
#include "smalti/nuclei.h"

namespace smalti::nuclei {

struct Point {
  float x = 0;
  float y = 0;
};

/// Angles are rounded down to so many in a half turn.
constexpr int kDirections = 1024;

/// The unit vector at a candidate's angle.
Point direction(int angle);

/// Fills `points` evenly over the upper half of the unit disc. With their opposites, they cover it.
void spread_over_half_disc(std::span<Point> points);

/// The part of the smaller ellipse that lies in the other, to within about 0.05.
float shared_part(const Candidate& one, const Candidate& other);

Nucleus to_nucleus(const Candidate& candidate, const Frame& frame);

}  // namespace smalti::nuclei
