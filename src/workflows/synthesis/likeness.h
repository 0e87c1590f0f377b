// Deciding whether the atlas can speak for the target.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "workflows/synthesis/subject.h"

namespace smalti::synthesis {

/// Returns warnings about subjects that do not vote and about a target that is unlike the atlas.
/// Throws InputError if no subject votes, or if the target is plainly of another kind.
std::vector<std::string> check_likeness(const SynthesisFiles& files, const Target& target,
                                        std::span<const Subject> subjects);

}  // namespace smalti::synthesis
