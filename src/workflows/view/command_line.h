// Commands that the pages show, to be pasted into bash in any folder.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace smalti::view {

class CommandLine {
 public:
  /// `start` is such as "smalti depth".
  explicit CommandLine(std::string start) : text_(std::move(start)) {}

  CommandLine& word(std::string_view text);
  CommandLine& words(const std::vector<std::string>& texts);
  /// By its absolute path, which cannot be taken for an option.
  CommandLine& input(const std::filesystem::path& path);
  /// A file that holds this text, and needs no saving.
  CommandLine& inline_file(std::string_view text);
  /// "-o", and a name in the current folder that is made from an input's.
  CommandLine& output(const std::filesystem::path& like, std::string_view ending);

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

/// The last part of a path, even if it is "." or ends in a slash.
std::string short_name(const std::filesystem::path& path);

}  // namespace smalti::view
