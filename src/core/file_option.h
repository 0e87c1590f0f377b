// Options that name a file or a folder, marked so that batches, records and completion know them.
#pragma once

#include <string>

#include "smalti/options.h"

namespace smalti {

enum class FileRole { kNone, kInput, kOutput };

Option input_option(std::string name, std::string placeholder, std::string help,
                    std::string& field);
Option output_option(std::string name, std::string placeholder, std::string help,
                     std::string& field);

/// The same option, marked. A later change of its `set` removes the mark.
Option with_role(FileRole role, Option option);

FileRole role_of(const Option& option);

}  // namespace smalti
