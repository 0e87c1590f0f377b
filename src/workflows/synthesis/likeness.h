// Deciding whether the atlas can speak for the target.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "workflows/synthesis/subject.h"

namespace smalti::synthesis {

/// For a subject whose output misses much of its head.
std::optional<std::string> coverage_warning(const std::string& subject, double coverage,
                                            const AtlasContents& contents);

/// Returns warnings about subjects that do not vote and about a target that is unlike the atlas.
/// Throws InputError if no subject votes, or if the target is plainly of another kind.
std::vector<std::string> check_likeness(const SynthesisFiles& files, const AtlasContents& contents,
                                        const Target& target, std::span<const Subject> subjects);

}  // namespace smalti::synthesis
