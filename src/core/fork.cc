#include "core/fork.h"

#include <fmt/format.h>
#include <unistd.h>

#include "smalti/error.h"

namespace smalti {

/// The process that first used each Runtime. Being inline and visible, it is one object even for
/// Python's two extensions, which each hold a copy of this file and share those libraries.
[[gnu::visibility("default")]] inline constinit std::atomic<pid_t> runtime_owners[4] = {};

bool may_use(Runtime runtime) {
  std::atomic<pid_t>& owner = runtime_owners[static_cast<int>(runtime)];
  const pid_t own = getpid();
  pid_t first = owner.load();
  if (first == 0 && owner.compare_exchange_strong(first, own)) return true;
  return first == own;
}

void require_usable(Runtime runtime, std::string_view name) {
  if (may_use(runtime)) return;
  throw InputError(fmt::format(
      "{} cannot run in a process that was forked after its first use; fork before that, or start "
      "workers by 'spawn' or 'forkserver'",
      name));
}

void Turn::lock() {
  const pid_t own = getpid();
  for (int holder = 0; !holding_process_.compare_exchange_strong(holder, own); holder = 0) {
    if (holder != own) {
      throw Error(
          "another thread was using this object when the process was forked; make a new one");
    }
    holding_process_.wait(holder);
  }
}

void Turn::unlock() {
  holding_process_ = 0;
  holding_process_.notify_one();
}

}  // namespace smalti
