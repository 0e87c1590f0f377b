// Checks that run in a forked process.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>

namespace smalti {

/// Whether the check's expectations hold there, within two minutes.
inline bool passes_in_child(const std::function<void()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    EXPECT_NO_THROW(check());
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

/// A sanitizer's own locks do not survive a fork.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kCanFork = false;
#else
constexpr bool kCanFork = true;
#endif

}  // namespace smalti
