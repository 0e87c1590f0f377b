// PATH#CHOICE. It is apart from the readers, so that batches and records need none of their
// libraries.
#include <fmt/format.h>

#include "smalti/volume_file.h"

namespace smalti {

namespace fs = std::filesystem;

fs::path with_series(const fs::path& path, std::string_view choice) {
  return choice.empty() ? path : fs::path(fmt::format("{}#{}", path.string(), choice));
}

fs::path without_series(const fs::path& path) {
  const std::string& text = path.native();
  std::error_code error;
  for (std::size_t end = text.size(); end != 0 && end != std::string::npos;
       end = text.rfind('#', end - 1)) {
    if (fs::exists(text.substr(0, end), error)) return text.substr(0, end);
  }
  return path;
}

}  // namespace smalti
