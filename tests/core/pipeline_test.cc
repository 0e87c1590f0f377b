#include "core/pipeline.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include "smalti/error.h"
#include "support/forks.h"

namespace smalti {
namespace {

void check_order_and_lead() {
  constexpr std::size_t kAhead = 5;
  for (const std::size_t count : {0, 1, 5, 10, 103}) {
    std::atomic<std::size_t> taken = 0;
    parallel_for_in_order(
        count, kAhead,
        [&](std::size_t i) {
          EXPECT_LT(i, taken + kAhead);
          std::this_thread::sleep_for(std::chrono::microseconds(i % 3 * 100));
          return std::make_unique<std::size_t>(i * i);
        },
        [&](std::size_t i, std::unique_ptr<std::size_t> square) {
          EXPECT_EQ(i, taken++);
          EXPECT_EQ(*square, i * i);
        });
    EXPECT_EQ(taken, count);
  }
  const auto make = [](std::size_t i) { return i < 20 ? i : throw InputError("bad item"); };
  const auto take = [](std::size_t i, std::size_t) { EXPECT_LT(i, 20); };
  EXPECT_THROW(parallel_for_in_order(SIZE_MAX, kAhead, make, take), InputError);
}

TEST(Pipeline, KeepsTheOrderRunsLittleAheadAndStopsAtAFailure) {
  check_order_and_lead();
  EXPECT_TRUE(!kCanFork || passes_in_child(check_order_and_lead));
}

}  // namespace
}  // namespace smalti
