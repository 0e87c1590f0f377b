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

/// For an option that is not marked.
FileRole role_by_wording(const Option& option) {
  const std::string& hint = option.placeholder;
  if (hint != "FILE" && hint != "DIR" && hint != "GEOJSON" && hint != "PNG") {
    return option.name == "output" ? FileRole::kOutput : FileRole::kNone;
  }
  const bool written = option.name == "output" || option.name == "overlay" || hint == "PNG" ||
                       option.help.starts_with("Also ");
  return written ? FileRole::kOutput : FileRole::kInput;
}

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
  return setter != nullptr ? setter->role : role_by_wording(option);
}

}  // namespace smalti
