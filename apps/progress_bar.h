// Progress on stderr.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/execution.h"

namespace smalti {

/// Serves as Context::progress. The line is erased when the bar is destroyed.
class ProgressBar {
 public:
  /// A bar of one line needs a terminal. Plain lines, some seconds apart, suit a log.
  enum class Style : std::uint8_t { kNone, kBar, kLines };

  explicit ProgressBar(Style style) : style_(style) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void operator()(std::string_view stage, double done);

 private:
  Style style_;
  std::string line_;
  Stopwatch since_last_line_;
};

}  // namespace smalti
