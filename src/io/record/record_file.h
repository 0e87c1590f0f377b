// A result's record: one line of JSON, in the file where its format has room, and else beside it.
// It holds a checksum of the rest of the file, so it cannot pass for the record of another.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "smalti/context.h"

namespace smalti::record {

/// `facts` is a JSON object in one line of ASCII, with at least one member. Returns the record if
/// it must go beside the file, and nothing if it is now inside.
std::string attach_record(const std::filesystem::path& file, std::string_view facts,
                          const Context& context);

/// Throws InputError if the file has no record, has one of an unknown format, or has changed
/// since it was recorded.
std::string read_record(const std::filesystem::path& file, const Context& context);

}  // namespace smalti::record
