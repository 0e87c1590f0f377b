#include "core/execution.h"

#include <fmt/format.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <utility>

#include "core/fork.h"
#include "core/forked_threads.h"
#include "core/option_types.h"
#include "smalti/error.h"

namespace smalti {

OptionTable option_table(Context& context) {
  return {
      integer_option("threads", "The most threads to use; 0 means every core", context.threads, 0,
                     65536),
      text_option("device", "NAME",
                  "Where the method runs: cpu, cuda[:N] or opencl[:N]; for synthesis also several, "
                  "as in cuda:0,1 or cuda:all",
                  context.device),
      number_option("device-memory", "The most megabytes to take on a GPU", context.device_memory,
                    0.001, 1e9),
  };
}

int thread_count(const Context& context) {
  const int cores =
      may_use(Runtime::kTbb) ? tbb::info::default_concurrency() : forked::core_count();
  return context.threads > 0 ? std::min(context.threads, cores) : cores;
}

void run_job(const Context& context, const std::function<void()>& job) {
  Context checked = context;
  validate(option_table(checked));
  throw_if_cancelled(context);
  const int threads = thread_count(context);
  if (!may_use(Runtime::kTbb)) return forked::run_job(threads, job);
  if (threads == tbb::this_task_arena::max_concurrency()) return job();
  tbb::task_arena(threads).execute(job);
}

void require_processor(std::string_view method, const Context& context) {
  if (context.device == "cpu") return;
  reject_option("device", fmt::format("cpu for {}", method), context.device);
}

void run_on_processor(std::string_view method, const Context& context,
                      const std::function<void()>& job) {
  require_processor(method, context);
  run_job(context, job);
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  if (!may_use(Runtime::kTbb)) return forked::parallel_for(count, body);
  // Its own group: a failure in a sibling task must not cut this loop short without a word.
  tbb::task_group_context group(tbb::task_group_context::isolated);
  // Isolated, so that a thread that waits here does not start, and hold the memory of, another
  // item of an outer loop.
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(std::size_t{0}, count, body, tbb::simple_partitioner(), group); });
}

void throw_if_cancelled(const Context& context) {
  if (context.cancel != nullptr && context.cancel->load()) throw Cancelled();
}

Progress::Progress(const Context& context, std::string stage, std::size_t steps)
    : context_(context), stage_(std::move(stage)), steps_(std::max<std::size_t>(steps, 1)) {
  advance(0);
}

void Progress::advance(std::size_t steps) {
  throw_if_cancelled(context_);
  if (!context_.progress) return;
  const std::lock_guard lock(mutex_);
  done_ += steps;
  context_.progress(stage_, static_cast<double>(done_) / static_cast<double>(steps_));
}

}  // namespace smalti
