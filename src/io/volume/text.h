// Tidying the text of headers and file names.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace smalti {

/// ASCII letters in lower case.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// Without blanks at either end, or the byte order mark that Windows editors put first.
inline std::string trimmed(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r";
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  text.remove_prefix(std::min(text.find_first_not_of(kBlank), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kBlank) + 1));
}

}  // namespace smalti
