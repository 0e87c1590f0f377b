#include "progress_bar.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

namespace smalti {

ProgressBar::~ProgressBar() {
  if (!line_.empty()) std::fputs("\r\033[K", stderr);
}

void ProgressBar::operator()(std::string_view stage, double done) {
  constexpr int kWidth = 30;
  const int percent = std::clamp(static_cast<int>(100 * done), 0, 100);
  if (style_ == Style::kLines) {
    constexpr double kSecondsApart = 5;
    if (since_last_line_.seconds() < kSecondsApart) return;
    since_last_line_ = {};
    std::fputs(fmt::format("{} {}%\n", stage, percent).c_str(), stderr);
    return;
  }
  std::string line = fmt::format("\r{:<18}[{:<{}}] {:3}%\033[K", stage,
                                 std::string(percent * kWidth / 100, '#'), kWidth, percent);
  if (line == line_) return;
  std::fputs(line.c_str(), stderr);
  line_ = std::move(line);
}

}  // namespace smalti
