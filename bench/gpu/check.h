// What each method adds to gpu-check: its cases, and the texts of its programs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/execution.h"
#include "gpu/back_end.h"
#include "smalti/context.h"

namespace smalti::check {

/// One row of the table.
struct Case {
  std::string name;      ///< With its size, such as "depth, default, 1920x1080".
  double tolerance = 0;  ///< The most that the difference may be.
  std::string unit;      ///< Of the difference, such as "levels".
  /// The goals on an H100 at full size, for the kernels alone and for the whole call.
  std::optional<double> kernel_goal_ms;
  std::optional<double> call_goal_ms;
};

class Table {
 public:
  Table(std::vector<std::string> devices, bool quick);

  /// Whether to use sizes that PoCL does in a second or so, yet that reach every kernel.
  bool quick() const { return quick_; }
  bool passed() const { return passed_; }

  /// Times call(context) on the processor and several times on each device, and prints
  /// difference(processor's result, device's result). Kernel times come from the device itself.
  template <class Call, class Difference>
  void add(const Case& row, const Call& call, const Difference& difference) {
    const Stopwatch stopwatch;
    const auto expected = call(Context{});
    measure(row, stopwatch.seconds(), [&](const Context& context, bool compare) {
      const Stopwatch own;
      const auto actual = call(context);
      return Run{own.seconds(), compare ? static_cast<double>(difference(expected, actual)) : 0};
    });
  }

 private:
  struct Run {
    double seconds;
    double difference;
  };
  void measure(const Case& row, double processor_seconds,
               const std::function<Run(const Context&, bool compare)>& run);

  std::vector<std::string> devices_;
  bool quick_;
  bool passed_ = true;
};

/// A text that a method gives to Device::program(). No kernel in it may spill registers.
struct Source {
  std::string name;
  std::string text;
};
using Sources = std::vector<Source>;

// The sources are those that the usual options give on a device with these limits.
void check_depth(Table& table);
Sources depth_sources(const gpu::Limits& limits);

void check_nuclei(Table& table);
Sources nuclei_sources(const gpu::Limits& limits);

void check_saliency(Table& table);
Sources saliency_sources(const gpu::Limits& limits);

void check_synthesis(Table& table);
Sources synthesis_sources(const gpu::Limits& limits);

}  // namespace smalti::check
