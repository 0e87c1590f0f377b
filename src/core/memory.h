// Refusing a job that cannot fit, before it starts.
#pragma once

#include <cstddef>
#include <string_view>

namespace smalti {

/// The bytes this process may use: the least of the machine's memory, its control group's limit
/// and its own limits.
double memory_limit();

/// Throws InputError, "<what> needs N GB of memory, ...", if `bytes` is past memory_limit().
void require_memory(double bytes, std::string_view what);

/// For a series of short jobs that each need about `bytes`, and would otherwise spend a third of
/// their time on page faults. It makes no setting and overrides none: it frees one untouched block,
/// after which glibc keeps twice as much for reuse, up to 62 MB.
void keep_freed_memory(std::size_t bytes);

}  // namespace smalti
