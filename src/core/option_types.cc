#include "core/option_types.h"

#include <fmt/format.h>

#include <charconv>

#include "core/option_range.h"
#include "smalti/error.h"

namespace smalti {
namespace {

template <class T>
std::optional<T> parse(std::string_view text) {
  T value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

/// A named type, so that range_of() can find it in an Option.
struct RangeSetter {
  OptionRange range;
  std::function<void(std::string_view)> set;

  void operator()(std::string_view text) const { set(text); }
};

template <class T, class Field>
Option range_option(const std::string& name, std::string help, Field& field, T min, T max) {
  constexpr bool kWhole = std::is_integral_v<T>;
  const auto get = [&field] {
    const std::optional<T> value = field;
    return value ? fmt::to_string(*value) : std::string();
  };
  const auto set = [&field, name, min, max](std::string_view text) {
    const std::optional<T> value = parse<T>(text);
    if (!value || !(*value >= min && *value <= max)) {
      reject_option(name, fmt::format("a {}number from {} to {}", kWhole ? "whole " : "", min, max),
                    text);
    }
    field = *value;  // NOLINT(bugprone-optional-value-conversion): not every Field is optional.
  };
  return {name, kWhole ? "N" : "X", std::move(help), get,
          RangeSetter{{1.0 * min, 1.0 * max, kWhole}, set}};
}

}  // namespace

void set_option(const OptionTable& table, std::string_view name, std::string_view value) {
  const auto found = std::find_if(table.begin(), table.end(),
                                  [&](const Option& option) { return option.name == name; });
  if (found == table.end()) throw InputError(fmt::format("there is no option '{}'", name));
  found->set(value);
}

void validate(const OptionTable& table) {
  for (const Option& option : table) {
    if (const std::string value = option.get(); !value.empty()) option.set(value);
  }
}

std::optional<OptionRange> range_of(const Option& option) {
  const auto* setter = option.set.target<RangeSetter>();
  return setter != nullptr ? std::optional(setter->range) : std::nullopt;
}

void reject_option(std::string_view name, std::string_view expected, std::string_view value) {
  throw InputError(fmt::format("{} must be {}, not '{}'", name, expected, value));
}

std::optional<int> parse_integer(std::string_view text) { return parse<int>(text); }

std::optional<double> parse_number(std::string_view text) { return parse<double>(text); }

Option integer_option(const std::string& name, std::string help, int& field, int min, int max) {
  return range_option(name, std::move(help), field, min, max);
}

Option integer_option(const std::string& name, std::string help, std::optional<int>& field, int min,
                      int max) {
  return range_option(name, std::move(help), field, min, max);
}

Option number_option(const std::string& name, std::string help, double& field, double min,
                     double max) {
  return range_option(name, std::move(help), field, min, max);
}

Option number_option(const std::string& name, std::string help, std::optional<double>& field,
                     double min, double max) {
  return range_option(name, std::move(help), field, min, max);
}

Option flag_option(const std::string& name, std::string help, bool& field) {
  Option option =
      choice_option<bool>(name, std::move(help), field, {{"true", true}, {"false", false}});
  option.placeholder.clear();
  return option;
}

Option text_option(std::string name, std::string placeholder, std::string help,
                   std::string& field) {
  return {std::move(name), std::move(placeholder), std::move(help), [&field] { return field; },
          [&field](std::string_view text) { field = text; }};
}

Option preset_option(Preset& field) {
  return choice_option<Preset>("preset", "The best method we know, or the method as published",
                               field, {{"default", Preset::kDefault}, {"paper", Preset::kPaper}});
}

}  // namespace smalti
