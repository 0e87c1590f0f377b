#include "io/csv_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "core/option_types.h"
#include "io/text_file.h"

namespace smalti {
namespace {

constexpr std::size_t kMostMegabytes = 1000;
constexpr int kMostTitleLines = 50;

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

std::string folded(std::string name) {
  for (char& letter : name) {
    letter = letter == ' ' ? '_' : std::tolower(static_cast<unsigned char>(letter));
  }
  return name;
}

/// Semicolons part the cells where the decimal mark is a comma.
bool may_separate_thousands(const std::string& number, std::size_t mark, char separator) {
  const std::size_t first = number.find_first_not_of("+-");
  return number[mark] == (separator == ';' ? '.' : ',') && number.size() == mark + 4 &&
         mark > first && mark <= first + 3 && number[first] != '0' &&
         number.find_first_of("eE") == std::string::npos;
}

}  // namespace

CsvTable::CsvTable(std::filesystem::path path, std::vector<std::string> names)
    : path_(std::move(path)),
      names_(std::move(names)),
      text_(read_text_file(path_, kMostMegabytes)) {
  for (const char separator : {',', ';', '\t'}) {
    separator_ = separator;
    at_ = 0;
    line_ = 0;
    while (line_ < kMostTitleLines && split_row()) {
      if (find_columns()) return;
    }
  }
  fail_to_read(path_, fmt::format("it has no header with the columns {}", fmt::join(names_, ", ")));
}

bool CsvTable::next() {
  while (split_row()) {
    if (in_quotes_) fail("a quotation mark is not closed");
    const auto filled = [](const std::string& cell) { return !cell.empty(); };
    const std::size_t used = cells_.rend() - std::find_if(cells_.rbegin(), cells_.rend(), filled);
    if (used == 0) continue;
    if (used > width_) fail(fmt::format("it has {} values, and the header {}", used, width_));
    cells_.resize(width_);
    return true;
  }
  if (!doubt_.empty() && wholes_ && !decimals_) fail_to_read(path_, doubt_);
  return false;
}

void CsvTable::note_marks(std::size_t name, Size size) {
  const std::string& digits = text(name);
  // One file has one decimal mark: beside the other, it would be separating thousands.
  points_ = points_ || digits.find('.') != std::string::npos;
  commas_ = commas_ || digits.find(',') != std::string::npos;
  if (points_ && commas_) {
    fail(
        fmt::format("{} is '{}', and the file's numbers have both points and commas; save them "
                    "without separators of thousands",
                    names_[name], digits));
  }
  const std::size_t mark = digits.find_first_of(".,");
  if (mark == std::string::npos) {
    wholes_ = true;
  } else if (size == Size::kUnderThousand || !may_separate_thousands(digits, mark, separator_)) {
    decimals_ = true;
  } else if (doubt_.empty()) {
    doubt_ = fmt::format(
        "line {}: {} is '{}', which may be thousands or a fraction; save the file without "
        "separators of thousands, or with other than three decimals",
        line_, names_[name], digits);
  }
}

double CsvTable::number(std::size_t name, Size size) {
  note_marks(name, size);
  std::string digits = text(name);
  std::ranges::replace(digits, ',', '.');
  if (digits.starts_with('+')) digits.erase(0, 1);
  const std::optional<double> value = parse_number(digits);
  if (!value || !std::isfinite(*value)) {
    fail(fmt::format("{} is '{}', which is not a number", names_[name], text(name)));
  }
  return *value;
}

void CsvTable::fail(std::string_view cause) const {
  fail_to_read(path_, fmt::format("line {}: {}", line_, cause));
}

bool CsvTable::split_row() {
  if (at_ == text_.size()) return false;
  ++line_;
  cells_.assign(1, "");
  in_quotes_ = false;
  while (at_ < text_.size()) {
    const char letter = text_[at_++];
    if (letter == '"' && in_quotes_ && text_[at_] == '"') {
      cells_.back() += text_[at_++];
    } else if (letter == '"' && (in_quotes_ || trimmed(cells_.back()).empty())) {
      in_quotes_ = !in_quotes_;
    } else if (!in_quotes_ && letter == separator_) {
      cells_.emplace_back();
    } else if (!in_quotes_ && (letter == '\n' || letter == '\r')) {
      if (letter == '\r' && text_[at_] == '\n') ++at_;
      break;
    } else {
      cells_.back() += letter;
    }
  }
  for (std::string& cell : cells_) cell = trimmed(cell);
  return true;
}

bool CsvTable::find_columns() {
  for (std::string& cell : cells_) cell = folded(cell);
  columns_.clear();
  for (const std::string& name : names_) {
    columns_.push_back(std::ranges::find(cells_, folded(name)) - cells_.begin());
    if (std::ranges::count(cells_, folded(name)) != 1) return false;
  }
  width_ = cells_.size();
  return true;
}

}  // namespace smalti
