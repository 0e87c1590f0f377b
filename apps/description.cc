#include "description.h"

#include <algorithm>
#include <sstream>

#include "core/file_option.h"
#include "core/option_range.h"

namespace smalti {
namespace {

constexpr int kFormatVersion = 1;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

/// A choice's placeholder lists them, between bars. Capitals stand for values, as in N|XxYxZ.
Json choices_of(const Option& option) {
  Json choices = Json::array();
  if (std::ranges::any_of(option.placeholder, [](char c) { return c >= 'A' && c <= 'Z'; })) {
    return choices;
  }
  std::istringstream names(option.placeholder);
  for (std::string name; std::getline(names, name, '|');) choices.push_back(name);
  return choices.size() > 1 ? choices : Json::array();
}

Json describe_option(const Option& option, bool required, bool shared) {
  const FileRole role = role_of(option);
  const std::optional<OptionRange> range = range_of(option);
  return {{"name", option.name},
          {"short", option.name == "output" ? Json("o") : Json()},
          {"help", option.help},
          {"flag", option.placeholder.empty()},
          {"hint", text_or_null(option.placeholder)},
          {"choices", choices_of(option)},
          {"range", range ? Json{{"min", range->min}, {"max", range->max}, {"whole", range->whole}}
                          : Json()},
          {"default", text_or_null(option.get())},
          {"required", required},
          {"file", role == FileRole::kNone    ? Json()
                   : role == FileRole::kInput ? Json("input")
                                              : Json("output")},
          {"shared", shared}};
}

}  // namespace

Json describe_command(const Command& command, const OptionTable& shared) {
  Json operands = Json::array();
  for (const Command::Operand& operand : command.operands) {
    operands.push_back({{"name", operand.name},
                        {"help", operand.help},
                        {"many", operand.value.index() == 1},
                        {"file", "input"}});
  }
  Json options = Json::array();
  for (const OptionTable& table : command.options) {
    for (const Option& option : table) {
      options.push_back(
          describe_option(option, std::ranges::count(command.required, option.name) > 0, false));
    }
  }
  for (const Option& option : shared) options.push_back(describe_option(option, false, true));
  return {{"format", kFormatVersion},     {"command", command.name},
          {"version", SMALTI_VERSION},    {"purpose", command.purpose},
          {"scores", command.scores},     {"operands", std::move(operands)},
          {"options", std::move(options)}};
}

}  // namespace smalti
