// A staged file lies at FOLDER/<kStagingPrefix>NAME/<kOwnFolder>/FILE, which means nothing to
// users.
#pragma once

#include <string>
#include <string_view>

namespace smalti {

constexpr std::string_view kStagingPrefix = ".smalti-part.";
/// As mkdtemp() takes it.
constexpr std::string_view kOwnFolder = "XXXXXX";

/// A message that begins "cannot write <a staged file>", with the output's path in that place. Any
/// other is returned as it is.
inline std::string without_staging(std::string message) {
  const std::size_t at = message.rfind(kStagingPrefix);
  const std::size_t own = message.find('/', at);
  const std::size_t end = own + 1 + kOwnFolder.size();
  if (message.starts_with("cannot write ") && own != std::string::npos &&
      message.find('/', own + 1) == end) {
    message.erase(at, end + 1 - at);
  }
  return message;
}

}  // namespace smalti
