#include "io/nuclei/csv_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <utility>

#include "io/nuclei/fields.h"
#include "io/nuclei/text_file.h"

namespace smalti {
namespace {

constexpr std::size_t kMostMegabytes = 1000;
constexpr int kMostTitleLines = 50;

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

class Table {
 public:
  Table(std::filesystem::path path, std::vector<std::string_view> names)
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
    fail_to_read(path_,
                 fmt::format("it has no header with the columns {}", fmt::join(names_, ", ")));
  }

  /// Moves to the next row that is not blank; false after the last.
  bool next() {
    while (split_row()) {
      if (in_quotes_) fail("a quotation mark is not closed");
      const auto filled = [](const std::string& cell) { return !cell.empty(); };
      const std::size_t used = cells_.rend() - std::find_if(cells_.rbegin(), cells_.rend(), filled);
      if (used == 0) continue;
      if (used > width_) fail(fmt::format("it has {} values, and the header {}", used, width_));
      cells_.resize(width_);
      return true;
    }
    return false;
  }

  /// By the place of its column among the names.
  const std::string& text(std::size_t name) const { return cells_[columns_[name]]; }

  double number(std::size_t name) {
    std::string digits = text(name);
    // One file has one decimal mark: beside the other, it would be separating thousands.
    points_ = points_ || digits.find('.') != std::string::npos;
    commas_ = commas_ || digits.find(',') != std::string::npos;
    if (points_ && commas_) {
      fail(
          fmt::format("{} is '{}', and the file's numbers have both points and commas; save them "
                      "without separators of thousands",
                      names_[name], digits));
    }
    std::ranges::replace(digits, ',', '.');
    const char* const end = digits.data() + digits.size();
    double value = 0;
    const auto [stop, error] =
        std::from_chars(digits.data() + (digits.starts_with('+') ? 1 : 0), end, value);
    if (error != std::errc() || stop != end || !std::isfinite(value)) {
      fail(fmt::format("{} is '{}', which is not a number", names_[name], text(name)));
    }
    return value;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    fail_to_read(path_, fmt::format("line {}: {}", line_, cause));
  }

 private:
  bool split_row() {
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

  bool find_columns() {
    for (std::string& cell : cells_) {
      for (char& letter : cell) {
        letter = letter == ' ' ? '_' : std::tolower(static_cast<unsigned char>(letter));
      }
    }
    columns_.clear();
    for (const std::string_view name : names_) {
      columns_.push_back(std::ranges::find(cells_, name) - cells_.begin());
      if (std::ranges::count(cells_, name) != 1) return false;
    }
    width_ = cells_.size();
    return true;
  }

  std::filesystem::path path_;
  std::vector<std::string_view> names_;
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
};

}  // namespace

std::vector<Nucleus> read_ellipses_csv(const std::filesystem::path& path) {
  std::vector<std::string_view> names(kEllipseFields);
  for (std::size_t i = 0; i < kEllipseFields; ++i) names[i] = kNucleusFields[i].name;
  std::vector<Nucleus> nuclei;
  for (Table table(path, names); table.next();) {
    Nucleus& nucleus = nuclei.emplace_back();
    for (std::size_t i = 0; i < kEllipseFields; ++i) {
      nucleus.*kNucleusFields[i].member = table.number(i);
    }
    if (!is_valid(nucleus)) table.fail("it is not an ellipse");
  }
  return nuclei;
}

std::map<std::string, double> read_pixel_sizes_csv(const std::filesystem::path& path) {
  std::map<std::string, double> sizes;
  for (Table table(path, {"name", "mpp"}); table.next();) {
    const double mpp = table.number(1);
    if (mpp < kFinestPixel || mpp > kCoarsestPixel) {
      table.fail(fmt::format("mpp is {}, not from {} to {}", mpp, kFinestPixel, kCoarsestPixel));
    }
    if (sizes.try_emplace(table.text(0), mpp).first->second != mpp) {
      table.fail(fmt::format("{} has another pixel size above", table.text(0)));
    }
  }
  return sizes;
}

}  // namespace smalti
