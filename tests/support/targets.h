// Running a test on every instruction set.
#pragma once

#include <gtest/gtest.h>
#include <hwy/highway.h>

#include <cstdint>

namespace smalti {

/// Calls the body once for each instruction set that is built and that this processor has.
template <class Body>
void on_every_target(const Body& body) {
  const std::int64_t all = hwy::SupportedTargets();
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    // A kernel that is not built for the target takes the next one down.
    hwy::SetSupportedTargetsForTest(all & ~(target - 1));
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace smalti
