// A command as data, which --help-json prints for batches, manual pages and shell completion.
#pragma once

#include "command.h"

namespace smalti {

/// `shared` are the options that every command has. docs/batch.md gives the format.
Json describe_command(const Command& command, const OptionTable& shared);

}  // namespace smalti
