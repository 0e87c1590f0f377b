// Structural similarity, as smalti/synthesis_scores.h defines it.
#pragma once

#include "methods/synthesis/scores/sums.h"

namespace smalti::synthesis::scoring {

std::optional<double> ssim(const Pair& pair, Range range, const Context& context);

}  // namespace smalti::synthesis::scoring
