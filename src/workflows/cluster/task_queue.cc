#include "workflows/cluster/task_queue.h"

#include <algorithm>
#include <climits>
#include <future>
#include <utility>

#include "core/execution.h"

namespace smalti::cluster {
namespace {

constexpr int kTaskFailed = INT_MAX;

}  // namespace

void TaskQueue::add(Task task) {
  const std::lock_guard lock(mutex_);
  others_.push_back({nullptr, std::move(task)});
  changed_.notify_one();
}

void TaskQueue::add_urgent(const void* object, Task task) {
  const std::lock_guard lock(mutex_);
  urgent_.push_back({object, std::move(task)});
  // Else the thread that has the object comes back for it.
  if (!in_use_.contains(object)) changed_.notify_one();
}

void TaskQueue::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

void TaskQueue::work(Team& team) {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    const auto free = std::ranges::find_if(
        urgent_, [&](const Entry& entry) { return !in_use_.contains(entry.object); });
    std::deque<Entry>& queue = free != urgent_.end() ? urgent_ : others_;
    if (queue.empty()) {
      ++waiting_threads_;
      team.set_occupied(false);
      changed_.wait(lock);
      --waiting_threads_;
      continue;
    }
    const auto next = free != urgent_.end() ? free : others_.begin();
    Entry entry = std::move(*next);
    queue.erase(next);
    in_use_.insert(entry.object);
    team.set_occupied(waiting_threads_ == 0);
    lock.unlock();
    std::exchange(entry.task, {})();
    lock.lock();
    in_use_.erase(entry.object);
    // This thread may go on with another object.
    if (!urgent_.empty()) changed_.notify_one();
  }
}

void TaskQueue::serve(Team& team, int threads, const std::function<bool(Message)>& handle) {
  std::future<void> handler = std::async(std::launch::async, [&] {
    try {
      for (Message message = team.receive();
           message.kind != kTaskFailed && handle(std::move(message));) {
        message = team.receive();
      }
    } catch (...) {
      stop();
      throw;
    }
    stop();
  });
  parallel_for(threads, [&](std::size_t) {
    try {
      work(team);
    } catch (...) {
      team.send(team.rank(), kTaskFailed);
      throw;
    }
  });
  team.set_occupied(false);
  handler.get();
}

}  // namespace smalti::cluster
