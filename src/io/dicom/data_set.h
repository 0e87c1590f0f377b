// Attributes and their values.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/dicom/tags.h"

namespace smalti::dicom {

class DataSet {
 public:
  /// What this set lacks is looked up in `parent`, which must outlive it.
  explicit DataSet(bool big_endian = false, const DataSet* parent = nullptr)
      : big_endian_(big_endian), parent_(parent) {}

  void set(Tag tag, std::string_view bytes) { values_[tag] = std::string(bytes); }

  /// Empty if it is missing.
  std::string_view bytes(Tag tag) const;
  /// Without padding at either end, and in the file's own character set.
  std::string_view text(Tag tag) const;
  /// As UTF-8 that is safe to print.
  std::string printable(Tag tag) const;

  /// Decimal numbers, all finite. Throws InputError, with the cause alone, for other text.
  std::vector<double> numbers(Tag tag) const;
  /// The first of them.
  std::optional<double> number(Tag tag) const;

  /// 0 if it is missing.
  template <class T>
  T binary(Tag tag) const {
    std::array<char, sizeof(T)> digits{};
    if (const std::string_view stored = bytes(tag); stored.size() >= sizeof(T)) {
      stored.copy(digits.data(), sizeof(T));
    }
    if (big_endian_) std::ranges::reverse(digits);
    return std::bit_cast<T>(digits);
  }

 private:
  bool big_endian_;
  const DataSet* parent_;
  std::map<Tag, std::string> values_;
};

}  // namespace smalti::dicom
