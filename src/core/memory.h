// Refusing a job that cannot fit, before it starts.
#pragma once

#include <string_view>

namespace smalti {

/// The bytes this process may use: the least of the machine's memory, its control group's limit
/// and its own limits.
double memory_limit();

/// Throws InputError, "<what> needs N GB of memory, ...", if `bytes` is past memory_limit().
void require_memory(double bytes, std::string_view what);

/// For jobs of about a millisecond, which would otherwise spend a quarter of it on page faults:
/// lets the allocator keep a few tens of megabytes from one job to the next.
void keep_freed_memory();

}  // namespace smalti
