// Text in a CSV file that a spreadsheet may open.
#pragma once

#include <string>
#include <string_view>

namespace smalti {

/// Quoted where it must be. Text that would pass for a formula gets an apostrophe first.
inline std::string csv_cell(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool formula = first != text.npos && text.find_first_of("=+-@") == first;
  std::string cell = formula ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return text.find_first_of(",;\t\"\r\n") != text.npos ? '"' + cell + '"' : cell;
}

}  // namespace smalti
