#include "core/forked_threads.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace smalti::forked {
namespace {

struct Budget {
  int threads;
  int working = 1;
};

thread_local Budget* current_budget = nullptr;

struct Loop {
  std::size_t count;
  const std::function<void(std::size_t)>& body;
  Budget& budget;
  std::atomic<std::size_t> next = 0;
  int helpers = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;

  bool wants_help() const { return next < count && budget.working < budget.threads; }

  void work() noexcept {
    try {
      for (std::size_t i = next++; i < count; i = next++) body(i);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  }
};

/// A loop's caller works on it, and idle threads join in while its job's budget allows. The mutex
/// also guards every Budget::working and Loop::helpers.
class Pool {
 public:
  /// This process's own, which is never destroyed.
  static Pool& get() {
    static constinit std::atomic<Pool*> latest = nullptr;
    Pool* pool = latest;
    if (pool != nullptr && pool->process_ == getpid()) return *pool;
    auto fresh = std::make_unique<Pool>();
    return latest.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
  }

  void run(Loop& loop) {
    std::unique_lock lock(mutex_);
    const int wanted = static_cast<int>(
        std::min<std::size_t>(loop.budget.threads - loop.budget.working, loop.count - 1));
    for (; idle_ < wanted && started_ < most_; ++idle_, ++started_) {
      std::thread([this] { help(); }).detach();
    }
    loops_.push_back(&loop);
    lock.unlock();
    for (int i = 0; i < wanted; ++i) help_wanted_.notify_one();

    loop.work();

    lock.lock();
    std::erase(loops_, &loop);
    helper_left_.wait(lock, [&] { return loop.helpers == 0; });
  }

 private:
  [[noreturn]] void help() {
    std::unique_lock lock(mutex_);
    for (;;) {
      const auto found = std::ranges::find_if(loops_, &Loop::wants_help);
      if (found == loops_.end()) {
        help_wanted_.wait(lock);
        continue;
      }
      Loop& loop = **found;
      const auto join = [&](int change) {
        loop.helpers += change;
        loop.budget.working += change;
        idle_ -= change;
      };
      join(1);
      lock.unlock();
      current_budget = &loop.budget;
      loop.work();
      lock.lock();
      join(-1);
      if (loop.helpers == 0) helper_left_.notify_all();
    }
  }

  const pid_t process_ = getpid();
  const int most_ = core_count() - 1;
  std::mutex mutex_;
  std::condition_variable help_wanted_;
  std::condition_variable helper_left_;
  std::vector<Loop*> loops_;
  int started_ = 0;
  int idle_ = 0;
};

}  // namespace

int core_count() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<int>(std::thread::hardware_concurrency());  // More than the set can hold.
}

void run_job(int threads, const std::function<void()>& job) {
  if (current_budget != nullptr && current_budget->threads == threads) return job();
  struct Scope {
    Budget budget;
    Budget* outer = std::exchange(current_budget, &budget);
    ~Scope() { current_budget = outer; }
  } scope{{threads}};
  job();
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  if (current_budget == nullptr) return run_job(core_count(), [&] { parallel_for(count, body); });
  Loop loop{count, body, *current_budget};
  count > 1 && loop.budget.threads > 1 ? Pool::get().run(loop) : loop.work();
  if (loop.failure) std::rethrow_exception(loop.failure);
}

}  // namespace smalti::forked
