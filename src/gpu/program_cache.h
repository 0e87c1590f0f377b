// Compiled kernels on disk, in $XDG_CACHE_HOME/smalti or ~/.cache/smalti.
#pragma once

#include <functional>
#include <string>

namespace smalti::gpu {

/// The program stored under `key`, which holds all that it depends on; or else compile()'s, which
/// is then stored. A damaged entry is replaced, and a cache that cannot be written is done without.
std::string cached_program(const std::string& key, const std::function<std::string()>& compile);

}  // namespace smalti::gpu
