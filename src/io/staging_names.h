// A staged file lies at FOLDER/<kStagingPrefix>NAME/<kOwnFolder>/FILE, which means nothing to
// users.
#pragma once

#include <string>
#include <string_view>

namespace smalti {

constexpr std::string_view kStagingPrefix = ".smalti-part.";
/// As mkdtemp() takes it.
constexpr std::string_view kOwnFolder = "XXXXXX";

/// For messages: the output that a staged file stands for. Any other path is returned as it is.
inline std::string without_staging(std::string path) {
  const std::size_t at = path.rfind(kStagingPrefix);
  const std::size_t own = path.find('/', at);
  const std::size_t end = own + 1 + kOwnFolder.size();
  if (own != std::string::npos && path.find('/', own + 1) == end) path.erase(at, end + 1 - at);
  return path;
}

}  // namespace smalti
