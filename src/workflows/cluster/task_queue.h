// A rank's work, which arrives as messages.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <set>

#include "workflows/cluster/team.h"

namespace smalti::cluster {

class TaskQueue {
 public:
  using Task = std::function<void()>;

  /// It starts when no urgent task can.
  void add(Task task);
  /// Those on the same object run one at a time, in order.
  void add_urgent(const void* object, Task task);

  /// Runs tasks on so many of the job's threads, while a further thread gives each message to
  /// `handle`, until that returns false. Tasks that have not started by then are dropped. Neither
  /// tasks nor `handle` may wait for a message. What either throws is rethrown.
  void serve(Team& team, int threads, const std::function<bool(Message)>& handle);

 private:
  struct Entry {
    const void* object = nullptr;
    Task task;
  };

  void work(Team& team);
  void stop();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> urgent_;
  std::deque<Entry> others_;
  std::set<const void*> in_use_;
  int waiting_threads_ = 0;
  bool stopped_ = false;
};

}  // namespace smalti::cluster
