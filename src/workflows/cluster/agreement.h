// Refusing ranks that were given different jobs. Every rank calls these, within a round. They throw
// InputError on those that differ from the leader.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "workflows/cluster/team.h"

namespace smalti::cluster {

/// The message quotes the first fact that differs.
void require_same_facts(Team& team, const std::vector<std::string>& facts);

/// A file need not be the leader's very own: a copy passes, at the cost of reading both whole.
void require_same_files(Team& team, std::span<const std::filesystem::path> files,
                        const Context& context);

}  // namespace smalti::cluster
