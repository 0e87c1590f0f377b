// What a forked process needs. It has none of its parent's other threads, and whatever they had
// locked stays locked.
#pragma once

#include <atomic>
#include <memory>
#include <string_view>

namespace smalti {

/// The libraries that have threads of their own.
enum class Runtime { kTbb, kCuda, kOpenCl, kLibvips };

/// Call it before each use. False in a process that was forked after the library's first use.
bool may_use(Runtime runtime);

/// Throws InputError, which says what to do instead, unless may_use().
void require_usable(Runtime runtime, std::string_view name);

/// A mutex for an object that threads take turns at. If another thread held it when this process
/// was forked, the object is half-way through a change, and lock() throws Error.
class Turn {
 public:
  void lock();
  void unlock();

 private:
  std::atomic<int> holding_process_ = 0;
};

/// What the lambda returns, kept for the life of the process. A function's static variable would
/// hang a process that was forked while another thread made it. Threads that come at once may each
/// call the lambda.
template <class Lambda>
const auto& made_once(const Lambda& make) {
  using T = decltype(make());
  static constinit std::atomic<const T*> kept = nullptr;
  const T* value = kept.load(std::memory_order_acquire);
  if (value != nullptr) return *value;
  std::unique_ptr<const T> fresh(new T(make()));
  return kept.compare_exchange_strong(value, fresh.get()) ? *fresh.release() : *value;
}

}  // namespace smalti
