#include "workflows/view/command_line.h"

#include <fmt/format.h>
#include <glib.h>

#include <algorithm>
#include <cctype>

namespace smalti::view {
namespace {

namespace fs = std::filesystem;

bool is_plain(unsigned char c) {
  return std::isalnum(c) != 0 || std::string_view("_-+./:,%@").find(c) != std::string_view::npos;
}

/// Whether the text is UTF-8 without control characters, and so comes through a page unchanged.
bool is_printable(std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < 0x20 || c == 0x7F; };
  return std::ranges::none_of(text, is_control) &&
         g_utf8_validate_len(text.data(), text.size(), nullptr) != 0;
}

std::string for_shell(std::string_view text) {
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  const bool printable = is_printable(text);
  std::string result = printable ? "'" : "$'";
  for (const unsigned char c : text) {
    if (!printable && !is_plain(c)) {
      result += fmt::format("\\x{:02x}", c);
    } else if (c == '\'') {
      result += "'\\''";
    } else {
      result += static_cast<char>(c);
    }
  }
  return result + "'";
}

}  // namespace

CommandLine& CommandLine::word(std::string_view text) {
  text_.append(" ").append(for_shell(text));
  return *this;
}

CommandLine& CommandLine::words(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) word(text);
  return *this;
}

CommandLine& CommandLine::input(const fs::path& path) { return word(fs::absolute(path).string()); }

CommandLine& CommandLine::inline_file(std::string_view text) {
  text_ += fmt::format(" <(printf %s {})", for_shell(text));
  return *this;
}

CommandLine& CommandLine::output(const fs::path& like, std::string_view ending) {
  const std::string stem = fs::path(short_name(like)).stem();
  return word("-o").word(fmt::format("./{}{}", stem, ending));
}

std::string short_name(const fs::path& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  return whole.has_filename() ? whole.filename() : whole.parent_path().filename();
}

}  // namespace smalti::view
