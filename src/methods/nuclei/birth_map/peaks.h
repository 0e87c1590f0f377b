// The birth map's peaks: what the processor or a GPU finds, before their marks are decoded.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "methods/nuclei/birth_map/birth_map.h"
#include "methods/nuclei/birth_map/network.h"

namespace smalti::birth_map {

/// In pixels. The birth map has 2 x 2 cells for each position of the last layer.
constexpr int kCell = kFeatureStride / 2;

/// A cell whose logit is at least least_logit(), and the highest of the 3 x 3 around it.
struct Peak {
  /// Cells are counted from two before the core, where the last layer starts.
  std::int32_t x;
  std::int32_t y;
  std::array<std::int32_t, kOutputs> outputs;
};

/// The least logit that has kLeastScore.
std::int32_t least_logit();

std::vector<Proposal> proposals_of(std::span<const Peak> peaks);

}  // namespace smalti::birth_map
