// Text in a CSV file that a spreadsheet may open.
#pragma once

#include <string>
#include <string_view>

namespace smalti {

/// Quoted where it must be. Text that would pass for a formula gets an apostrophe first. So does
/// what follows a semicolon, a tab or a line break, since a spreadsheet that splits the file at
/// other than commas does not heed the quotes.
inline std::string csv_cell(std::string_view text) {
  std::string cell;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i == 0 || std::string_view(";\t\r\n").find(text[i - 1]) != text.npos) {
      const std::size_t first = text.find_first_not_of(" \t\r\n\"", i);
      if (first != text.npos && text.find_first_of("=+-@", first) == first) cell += '\'';
    }
    cell.append(text[i] == '"' ? 2 : 1, text[i]);
  }
  return text.find_first_of(",;\t\"\r\n") != text.npos ? '"' + cell + '"' : cell;
}

}  // namespace smalti
