#include "core/execution.h"

#include <numeric>
#include <set>
#include <thread>

#include "core/memory.h"
#include "support/expect.h"

namespace smalti {
namespace {

TEST(Execution, OneThreadMeansTheCallersThread) {
  Context context;
  context.threads = 1;
  std::vector<std::thread::id> ids(2000);
  run_job(context, [&] {
    parallel_for(ids.size(), [&](std::size_t i) {
      std::this_thread::yield();
      ids[i] = std::this_thread::get_id();
    });
  });
  EXPECT_THAT(ids, testing::Each(std::this_thread::get_id()));
}

TEST(Execution, ProgressRisesToOne) {
  std::vector<double> seen;
  Context context;
  context.progress = [&](std::string_view, double done) { seen.push_back(done); };
  Progress progress(context, "work", 100);
  parallel_for(100, [&](std::size_t) { progress.advance(); });
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end()));
  EXPECT_EQ(seen.front(), 0);
  EXPECT_EQ(seen.back(), 1);
}

TEST(Execution, CancellingStopsALoop) {
  std::atomic<bool> cancel = false;
  std::atomic<int> calls = 0;
  Context context;
  context.cancel = &cancel;
  Progress progress(context, "work", 100000);
  const auto body = [&](std::size_t) {
    if (++calls == 10) cancel = true;
    progress.advance();
  };
  EXPECT_THROW(parallel_for(100000, body), Cancelled);
  EXPECT_LT(calls, 100000);
}

TEST(Memory, RefusalGivesTheAmountNeeded) {
  EXPECT_NO_THROW(require_memory(1e6, "this job"));
  EXPECT_THAT([] { require_memory(9e15, "this job"); }, Refuses("this job needs 9000000.0 GB"));
}

}  // namespace
}  // namespace smalti
