// What the options come to.
#pragma once

#include "methods/depth/hypothesis.h"
#include "smalti/depth.h"

namespace smalti::depth {

/// Throws InputError for a value that is not valid, or options that do not go together.
void check_options(const DepthOptions& options);

/// Whether the user has set one of the scales that would otherwise follow from the damage.
bool has_own_scales(const DepthOptions& options);

/// The user's scales, and for the rest those that suit this quantiser.
HypothesisScales hypothesis_scales(const DepthOptions& options, double qp);

}  // namespace smalti::depth
