// Options by name. Each options struct has one option_table(), which gives the names, help texts
// and valid values that the C++ API, the command and Python all use.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace smalti {

enum class Preset {
  kDefault,  ///< The best method we know.
  kPaper,    ///< The method as published.
};

/// One field of an options struct. It refers to the struct, which must outlive it.
struct Option {
  std::string name;
  std::string placeholder;  ///< Stands for the value in help texts; empty for a flag.
  std::string help;
  std::function<std::string()> get;           ///< The value as text; empty when it is not set.
  std::function<void(std::string_view)> set;  ///< Throws InputError for a value that is not valid.
};

using OptionTable = std::vector<Option>;

/// Throws InputError for an unknown name or a value that is not valid.
void set_option(const OptionTable& table, std::string_view name, std::string_view value);

/// Throws InputError if a field holds a value that is not valid.
void validate(const OptionTable& table);

}  // namespace smalti
