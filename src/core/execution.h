// Threads, progress and cancellation, as a job's code sees them.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <mutex>
#include <string>

#include "smalti/context.h"

namespace smalti {

/// The number of threads that a job with this context gets.
int thread_count(const Context& context);

/// Runs a job within the context's thread budget, which every parallel_for inside it shares.
void run_job(const Context& context, const std::function<void()>& job);

/// For a method that has no GPU kernels. Throws InputError if the context asks for a GPU.
void require_processor(std::string_view method, const Context& context);

/// require_processor(), then run_job().
void run_on_processor(std::string_view method, const Context& context,
                      const std::function<void()>& job);

/// Calls body(i) for i in [0, count), in any order. Each call should take microseconds or more.
/// If calls throw, one of the exceptions is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

void throw_if_cancelled(const Context& context);

/// One stage of a job, counted in steps. Any thread may advance it.
class Progress {
 public:
  Progress(const Context& context, std::string stage, std::size_t steps);
  /// Reports the steps as done, and throws Cancelled if the job was cancelled.
  void advance(std::size_t steps = 1);

 private:
  const Context& context_;
  std::string stage_;
  std::size_t steps_;
  std::size_t done_ = 0;
  std::mutex mutex_;
};

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace smalti
