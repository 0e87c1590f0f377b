// execution.h's threads in a forked process, where oneTBB would wait for a lock that nobody holds,
// or hand work to threads that are gone.
#pragma once

#include <cstddef>
#include <functional>

namespace smalti::forked {

int core_count();
void run_job(int threads, const std::function<void()>& job);
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

}  // namespace smalti::forked
