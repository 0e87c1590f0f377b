// Text files that users give.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace smalti {

/// Throws InputError: "cannot read <path>: <cause>".
[[noreturn]] void fail_to_read(const std::filesystem::path& path, std::string_view cause);

/// The whole file, which may be compressed by gzip, less a byte-order mark. Throws InputError if it
/// is not 8-bit text, or is longer than so many megabytes.
std::string read_text_file(const std::filesystem::path& path, std::size_t most_megabytes);

}  // namespace smalti
