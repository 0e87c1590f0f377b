#include "io/number_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/option_types.h"

namespace smalti {

namespace fs = std::filesystem;

std::optional<NumberPattern> NumberPattern::parse(const fs::path& path) {
  const std::string name = path.filename();
  for (std::size_t start = name.find('%'); start != name.npos; start = name.find('%', start + 1)) {
    const std::size_t end = name.find_first_not_of("0123456789", start + 1);
    // In "my%20depth.png", as browsers save it, there is no pattern.
    if (end == name.npos || name[end] != 'd' || end > start + 4) continue;
    if (end > start + 1 && name[start + 1] != '0') continue;
    NumberPattern pattern;
    pattern.folder_ = path.parent_path();
    pattern.prefix_ = name.substr(0, start);
    pattern.suffix_ = name.substr(end + 1);
    pattern.digits_ =
        std::max(parse_integer(name.substr(start + 1, end - start - 1)).value_or(1), 1);
    return pattern;
  }
  return std::nullopt;
}

std::string NumberPattern::name(std::int64_t number) const {
  return fmt::format("{}{:0{}}{}", prefix_, number, digits_, suffix_);
}

fs::path NumberPattern::path(std::int64_t number) const { return folder_ / name(number); }

std::optional<std::int64_t> NumberPattern::number_in(std::string_view file) const {
  if (file.size() <= prefix_.size() + suffix_.size()) return std::nullopt;
  std::int64_t number = -1;
  std::from_chars(file.data() + prefix_.size(), file.data() + file.size() - suffix_.size(), number);
  if (number < 0 || name(number) != file) return std::nullopt;
  return number;
}

std::vector<std::int64_t> NumberPattern::numbers_on_disk(std::error_code& error) const {
  std::vector<std::int64_t> numbers;
  for (fs::directory_iterator entry(folder_ / ".", error), end; !error && entry != end;
       entry.increment(error)) {
    if (const auto number = number_in(entry->path().filename().native())) {
      numbers.push_back(*number);
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

bool NumberPattern::may_be_text() const {
  return digits_ == 1 && std::isalpha(static_cast<unsigned char>(suffix_[0])) != 0;
}

}  // namespace smalti
