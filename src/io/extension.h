// What a file's name says of its format.
#pragma once

#include <cctype>
#include <filesystem>
#include <string>

namespace smalti {

/// With its dot, in lower case.
inline std::string lower_extension(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

}  // namespace smalti
