// Where a job runs, and how the caller watches and stops it.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "smalti/options.h"

namespace smalti {

struct Context {
  /// The most threads to use; 0 means every core. Results do not depend on it.
  int threads = 0;
  /// "cpu", "cuda" or "opencl", the last two with an optional index, as in "cuda:1".
  std::string device = "cpu";
  /// The most megabytes to take on a GPU; by default, three quarters of what is free.
  std::optional<double> device_memory;
  /// Told a stage's name and how much of it is done, from 0 to 1. Calls come from any of the
  /// job's threads, one at a time.
  std::function<void(std::string_view stage, double done)> progress;
  /// Once this is true, the job soon throws Cancelled.
  const std::atomic<bool>* cancel = nullptr;
};

OptionTable option_table(Context& context);

}  // namespace smalti
