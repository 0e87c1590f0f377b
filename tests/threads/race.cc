// Two calls of one parallel_for write one variable, which ThreadSanitizer must report. With an
// argument, the same under the threads of a forked process; with two, each call has its own.
#include <atomic>
#include <thread>

#include "core/execution.h"
#include "core/forked_threads.h"

int main(int argc, char** /*argv*/) {
  const auto loop = argc == 1 ? smalti::parallel_for : smalti::forked::parallel_for;
  for (int round = 0; round < 100; ++round) {
    std::atomic<int> arrived = 0;
    int sums[2] = {};
    int inner[2][3] = {};
    loop(2, [&](std::size_t i) {
      // Relaxed, so that meeting orders nothing.
      arrived.fetch_add(1, std::memory_order_relaxed);
      while (arrived.load(std::memory_order_relaxed) < 2) std::this_thread::yield();
      ++sums[argc == 3 ? i : 0];
      loop(3, [&](std::size_t j) { inner[i][j] = round; });
    });
    if (sums[0] == 0 || inner[1][2] != round) return 1;
  }
}
