#include "core/option_types.h"
#include "workflows/view/view.h"

namespace smalti::view {

std::string Request::text(std::string_view name) const {
  const auto found = parameters.find(name);
  return found != parameters.end() ? found->second : "";
}

int Request::integer(const std::string& name, int min, int max) const {
  int value = 0;
  integer_option(name, "", value, min, max).set(text(name));
  return value;
}

double Request::number(const std::string& name, double min, double max) const {
  double value = 0;
  number_option(name, "", value, min, max).set(text(name));
  return value;
}

std::vector<std::string> Request::apply(const OptionTable& options) const {
  std::vector<std::string> arguments;
  for (const Option& option : options) {
    const std::string before = option.get();
    if (parameters.contains(option.name)) option.set(text(option.name));
    if (option.get() == before) continue;
    arguments.push_back("--" + option.name);
    if (!option.placeholder.empty()) arguments.push_back(option.get());
  }
  return arguments;
}

}  // namespace smalti::view
