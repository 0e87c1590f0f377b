// How hard a depth map has been coded, from the map alone.
#pragma once

#include <array>

#include "methods/depth/rows.h"

namespace smalti::depth {

constexpr int kDamageFeatures = 49;
constexpr int kDamageHidden = 16;

struct DamageEvidence {
  /// How often steps of each size and shape occur, and how closely they keep to a grid of blocks.
  std::array<float, kDamageFeatures> features;
  /// How far the grid stands out from chance, in standard deviations.
  float grid;
};

/// `level` is one level of 8 bits in the depth's unit. It reads a bounded number of pixels.
DamageEvidence damage_evidence(const Source& depth, float level);

struct Damage {
  double qp;   ///< The likeliest quantiser, on the low side.
  bool coded;  ///< There is little doubt that a codec has been at work.
};

Damage estimate_damage(const Source& depth, float level);

}  // namespace smalti::depth
