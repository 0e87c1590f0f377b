#include "core/execution.h"

#include <latch>
#include <numeric>
#include <set>
#include <thread>

#include "core/fork.h"
#include "core/memory.h"
#include "core/shared_library.h"
#include "support/expect.h"
#include "support/forks.h"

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

class Fork : public testing::Test {
  void SetUp() override {
    if (!kCanFork) GTEST_SKIP();
  }
};

/// The most calls that ran at once in nested loops, each of which waits a little for company.
int most_at_once(int threads) {
  std::atomic<int> running = 0;
  std::vector<int> seen(12);
  run_job({.threads = threads}, [&] {
    parallel_for(3, [&](std::size_t outer) {
      parallel_for(4, [&](std::size_t inner) {
        seen[4 * outer + inner] += ++running;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        --running;
      });
    });
  });
  EXPECT_THAT(seen, testing::Each(testing::Gt(0)));
  return std::ranges::max(seen);
}

TEST_F(Fork, AChildHasThreadsAndKeepsToItsBudget) {
  most_at_once(0);
  const auto check = [] {
    EXPECT_EQ(most_at_once(1), 1);
    const int two = thread_count({.threads = 2});
    int most = 0;
    while (most < two) most = most_at_once(two);
    EXPECT_EQ(most, two);
    EXPECT_THROW(parallel_for(100, [](std::size_t) { throw Cancelled(); }), Cancelled);
  };
  EXPECT_TRUE(passes_in_child([&] {
    check();
    EXPECT_TRUE(passes_in_child(check));
  }));
}

TEST_F(Fork, AChildRunsWhateverTheParentsThreadsWereDoing) {
  const auto jobs = [] {
    for (const int threads : {0, 1}) {
      run_job({.threads = threads}, [] { parallel_for(16, [](std::size_t) {}); });
    }
  };
  jobs();
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) jobs();
  });
  for (int i = 0; i < 200; ++i) ASSERT_TRUE(passes_in_child(jobs));
}

TEST_F(Fork, AChildMakesAValueThatAnotherThreadHadBegun) {
  const pid_t parent = getpid();
  std::latch begun(1);
  std::latch forked(1);
  const auto value = [&] {
    return made_once([&] {
      if (getpid() == parent) {
        begun.count_down();
        forked.wait();
      }
      return 7;
    });
  };
  const std::jthread maker(value);
  begun.wait();
  EXPECT_TRUE(passes_in_child([&] { EXPECT_EQ(value(), 7); }));
  forked.count_down();
}

TEST(Memory, RefusalGivesTheAmountNeeded) {
  EXPECT_NO_THROW(require_memory(1e6, "this job"));
  EXPECT_THAT([] { require_memory(9e15, "this job"); }, Refuses("this job needs 9000000.0 GB"));
}

TEST(SharedLibrary, AMissingOneNamesItsPackage) {
  EXPECT_THAT(
      [] { SharedLibrary("libsmalti-none.so.3", "libsmalti-none3"); },
      testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr("libsmalti-none.so.3"),
                                                   testing::HasSubstr("package libsmalti-none3"))));
}

}  // namespace
}  // namespace smalti
