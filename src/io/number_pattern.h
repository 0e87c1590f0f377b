// The names of a numbered sequence of files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace smalti {

/// A path whose file name has one %d or %0Nd in it. Any other % is an ordinary character.
class NumberPattern {
 public:
  static std::optional<NumberPattern> parse(const std::filesystem::path& path);

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path path(std::int64_t number) const;
  /// The number that gives exactly this file name.
  std::optional<std::int64_t> number_in(std::string_view name) const;
  /// Those of the names that are in the folder, in order. Sets `error` if it cannot be listed.
  std::vector<std::int64_t> numbers_on_disk(std::error_code& error) const;
  /// Whether it is a %d that begins a word, as in "50%diff.png".
  bool may_be_text() const;

 private:
  std::string name(std::int64_t number) const;

  std::filesystem::path folder_;
  std::string prefix_;
  std::string suffix_;
  int digits_ = 1;
};

}  // namespace smalti
