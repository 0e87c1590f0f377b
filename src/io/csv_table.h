// Tables as scripts and spreadsheets save them. Columns are found by name, in any order and case.
// They may be separated by commas, semicolons or tabs. Blank rows, and rows above the header, are
// skipped. What cannot be read throws InputError, which names the file and the line.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace smalti {

class CsvTable {
 public:
  /// The header must have each of the names once.
  CsvTable(std::filesystem::path path, std::vector<std::string> names);

  /// Moves to the next row that is not blank; false after the last.
  bool next();

  /// By the place of its column among the names.
  const std::string& text(std::size_t name) const { return cells_[columns_[name]]; }

  enum class Size { kAny, kUnderThousand };

  /// The same as a number, which may have a decimal comma. If neither `size` nor the file settles
  /// whether 1,234 is a thousand, next() throws at its end.
  double number(std::size_t name, Size size);

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  bool split_row();
  bool find_columns();
  void note_marks(std::size_t name, Size size);

  std::filesystem::path path_;
  std::vector<std::string> names_;
  std::string text_;
  char separator_ = ',';
  std::size_t at_ = 0;
  int line_ = 0;
  std::vector<std::string> cells_;
  std::vector<std::size_t> columns_;
  std::size_t width_ = 0;
  bool in_quotes_ = false;
  bool points_ = false;
  bool commas_ = false;
  bool decimals_ = false;  // A number's mark can only be a decimal one.
  bool wholes_ = false;    // A number has no mark.
  std::string doubt_;      // Of the first number that may have a separator of thousands.
};

}  // namespace smalti
