// A one-line progress bar on stderr, which must be a terminal.
#pragma once

#include <string>
#include <string_view>

namespace smalti {

/// Serves as Context::progress. The line is erased when the bar is destroyed.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void operator()(std::string_view stage, double done);

 private:
  std::string line_;
};

}  // namespace smalti
