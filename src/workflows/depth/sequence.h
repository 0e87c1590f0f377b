// Stills that make up a video: a numbered sequence, or a folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace smalti::filter_files {

/// A path whose file name has one %d or %0Nd in it. Any other % is an ordinary character.
class NumberPattern {
 public:
  static std::optional<NumberPattern> parse(const std::filesystem::path& path);

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path path(std::int64_t number) const;
  /// The number that gives exactly this file name.
  std::optional<std::int64_t> number_in(std::string_view name) const;

 private:
  std::string name(std::int64_t number) const;

  std::filesystem::path folder_;
  std::string prefix_;
  std::string suffix_;
  int digits_ = 1;
};

struct Still {
  std::filesystem::path path;
  std::optional<std::int64_t> number;  ///< In a numbered sequence.
};

/// By number, from whichever is first and across any gaps. Throws InputError if there is none.
std::vector<Still> list_sequence(const NumberPattern& pattern, const std::string& shown);

/// The photos that are not hidden, with 2 before 10. Throws InputError if there is none.
std::vector<Still> list_folder(const std::filesystem::path& folder);

/// Throws InputError if the names show that two lists of one length are out of step.
void require_in_step(const std::vector<Still>& first, const std::vector<Still>& second);

}  // namespace smalti::filter_files
