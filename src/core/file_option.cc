#include "core/file_option.h"

#include "core/option_types.h"

namespace smalti {
namespace {

/// A named type, so that role_of() can find it in an Option.
struct FileSetter {
  FileRole role;
  std::function<void(std::string_view)> set;

  void operator()(std::string_view text) const { set(text); }
};

}  // namespace

Option input_option(std::string name, std::string placeholder, std::string help,
                    std::string& field) {
  return with_role(FileRole::kInput,
                   text_option(std::move(name), std::move(placeholder), std::move(help), field));
}

Option output_option(std::string name, std::string placeholder, std::string help,
                     std::string& field) {
  return with_role(FileRole::kOutput,
                   text_option(std::move(name), std::move(placeholder), std::move(help), field));
}

Option with_role(FileRole role, Option option) {
  option.set = FileSetter{role, std::move(option.set)};
  return option;
}

FileRole role_of(const Option& option) {
  const auto* setter = option.set.target<FileSetter>();
  return setter != nullptr ? setter->role : FileRole::kNone;
}

}  // namespace smalti
