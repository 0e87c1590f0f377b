#include "io/photo/memory_gate.h"

#include <gtest/gtest.h>

#include <chrono>
#include <future>

namespace smalti {
namespace {

TEST(MemoryGate, HoldsBackWhatDoesNotFitUntilItIsAlone) {
  MemoryGate gate(10);
  std::future<void> huge;
  {
    const auto first = gate.enter(6);
    const auto second = gate.enter(4);
    huge = std::async(std::launch::async, [&] { const auto pass = gate.enter(50); });
    EXPECT_EQ(huge.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  }
  huge.get();
}

}  // namespace
}  // namespace smalti
