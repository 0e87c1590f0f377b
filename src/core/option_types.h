// The kinds of entry that an option_table() is made of.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "smalti/options.h"

namespace smalti {

/// Throws InputError: "<name> must be <expected>, not '<value>'".
[[noreturn]] void reject_option(std::string_view name, std::string_view expected,
                                std::string_view value);

/// The whole text as an integer, or nothing.
std::optional<int> parse_integer(std::string_view text);
/// The whole text as a number, which may be infinite or NaN, or nothing.
std::optional<double> parse_number(std::string_view text);

Option integer_option(const std::string& name, std::string help, int& field, int min, int max);
Option integer_option(const std::string& name, std::string help, std::optional<int>& field, int min,
                      int max);
Option number_option(const std::string& name, std::string help, double& field, double min,
                     double max);
Option number_option(const std::string& name, std::string help, std::optional<double>& field,
                     double min, double max);
Option flag_option(const std::string& name, std::string help, bool& field);
Option text_option(std::string name, std::string placeholder, std::string help, std::string& field);
Option preset_option(Preset& field);

/// Field is Value or std::optional<Value>.
template <class Value, class Field>
Option choice_option(const std::string& name, std::string help, Field& field,
                     const std::vector<std::pair<std::string, Value>>& choices) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  return {name, names, std::move(help),
          [&field, choices] {
            for (const auto& choice : choices) {
              if (field == choice.second) return choice.first;
            }
            return std::string();
          },
          [&field, choices, name, names](std::string_view text) {
            const auto found =
                std::find_if(choices.begin(), choices.end(),
                             [&](const auto& choice) { return choice.first == text; });
            if (found == choices.end()) reject_option(name, "one of " + names, text);
            field = found->second;
          }};
}

}  // namespace smalti
