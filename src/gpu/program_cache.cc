#include "gpu/program_cache.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace smalti::gpu {
namespace {

std::filesystem::path cache_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache == '/') {
    return std::filesystem::path(cache) / "smalti";
  }
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::filesystem::path(home) / ".cache" / "smalti";
}

std::string digest(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(text));
}

/// What stands before the program in its file. The digest exposes a half-written file.
std::string heading(const std::string& key, std::string_view program) {
  return fmt::format("smalti program 1\n{}\n{}\n", digest(program), key);
}

}  // namespace

std::string cached_program(const std::string& key, const std::function<std::string()>& compile) {
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) return compile();
  const std::filesystem::path file = folder / digest(key);

  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  const std::string stored = bytes.str();
  std::string program = stored.substr(std::min(stored.size(), heading(key, "").size()));
  if (stored.starts_with(heading(key, program))) return program;

  program = compile();
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  std::ofstream(file, std::ios::binary) << heading(key, program) << program;
  return program;
}

}  // namespace smalti::gpu
