#include "io/dicom/data_set.h"

#include <fmt/format.h>
#include <iconv.h>

#include <cmath>
#include <cstdint>
#include <utility>

#include "core/option_types.h"
#include "smalti/error.h"

namespace smalti::dicom {
namespace {

std::string_view unpadded(std::string_view text) {
  constexpr std::string_view kPad(" \0", 2);
  text.remove_prefix(std::min(text.find_first_not_of(kPad), text.size()));
  return text.substr(0, text.find_last_not_of(kPad) + 1);
}

const char* iconv_name(std::string_view character_set) {
  constexpr std::pair<std::string_view, const char*> kNames[] = {
      {"IR 192", "UTF-8"},      {"GB", "GB18030"},        {"IR 87", "ISO-2022-JP"},
      {"IR 101", "ISO-8859-2"}, {"IR 109", "ISO-8859-3"}, {"IR 110", "ISO-8859-4"},
      {"IR 144", "ISO-8859-5"}, {"IR 127", "ISO-8859-6"}, {"IR 126", "ISO-8859-7"},
      {"IR 138", "ISO-8859-8"}, {"IR 148", "ISO-8859-9"}, {"IR 166", "TIS-620"},
      {"IR 149", "EUC-KR"},     {"IR 13", "SHIFT_JIS"},
  };
  for (const auto& [term, name] : kNames) {
    if (character_set.find(term) != std::string_view::npos) return name;
  }
  return "ISO-8859-1";
}

/// Nothing if the text is not in that character set.
std::optional<std::string> as_utf8(std::string text, const char* character_set) {
  iconv_t converter = iconv_open("UTF-8", character_set);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string result(4 * text.size(), '\0');
  char* from = text.data();
  char* to = result.data();
  std::size_t left = text.size();
  std::size_t room = result.size();
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  result.resize(result.size() - room);
  return left == 0 ? std::optional(result) : std::nullopt;
}

}  // namespace

std::string_view DataSet::bytes(Tag tag) const {
  if (const auto found = values_.find(tag); found != values_.end()) return found->second;
  return parent_ != nullptr ? parent_->bytes(tag) : std::string_view();
}

std::string_view DataSet::text(Tag tag) const { return unpadded(bytes(tag)); }

std::string DataSet::printable(Tag tag) const {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  const auto is_special = [&](unsigned char c) { return is_control(c) || c > 0x7f; };
  std::string result(text(tag));
  if (std::ranges::none_of(result, is_special)) return result;
  if (auto converted = as_utf8(result, iconv_name(text(kCharacterSet)))) {
    std::ranges::replace_if(*converted, is_control, '?');
    return *converted;
  }
  std::ranges::replace_if(result, is_special, '?');
  return result;
}

std::vector<double> DataSet::numbers(Tag tag) const {
  std::vector<double> values;
  for (std::string_view rest = text(tag); !rest.empty();) {
    const std::size_t length = std::min(rest.find('\\'), rest.size());
    std::string word(unpadded(rest.substr(0, length)));
    rest.remove_prefix(std::min(length + 1, rest.size()));
    // Some writers use their country's decimal comma.
    std::ranges::replace(word, ',', '.');
    if (word.starts_with('+')) word.erase(0, 1);
    const std::optional<double> value = parse_number(word);
    if (!value || !std::isfinite(*value)) {
      throw InputError(fmt::format("its attribute ({:04X},{:04X}) is '{}', which is not a number",
                                   tag >> 16, tag & 0xffff, printable(tag)));
    }
    values.push_back(*value);
  }
  return values;
}

std::optional<double> DataSet::number(Tag tag) const {
  const std::vector<double> values = numbers(tag);
  return values.empty() ? std::nullopt : std::optional(values.front());
}

}  // namespace smalti::dicom
