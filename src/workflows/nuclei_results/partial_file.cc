#include "workflows/nuclei_results/partial_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <functional>
#include <string>

#include "io/file_writer.h"
#include "smalti/error.h"

namespace smalti {

std::filesystem::path hidden_beside(const std::filesystem::path& output, std::string_view suffix) {
  constexpr std::size_t kLongestName = 200;
  std::string name = output.filename();
  if (name.size() > kLongestName) {
    std::size_t kept = kLongestName;
    while (kept > 0 && (name[kept] & 0xc0) == 0x80) --kept;  // Whole characters of UTF-8.
    name = fmt::format("{}-{:016x}", name.substr(0, kept), std::hash<std::string>()(name));
  }
  return output.parent_path() / fmt::format(".{}.{}", name, suffix);
}

PartialFile::PartialFile(const std::filesystem::path& output)
    : path_(hidden_beside(output, "smalti-part")),
      descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_to_write(path_, errno);
  // Any other failure means a file system with no locks.
  const bool taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (!taken && ftruncate(descriptor_, 0) == 0) return;
  const int error = errno;
  close(descriptor_);
  if (taken)
    throw Error(fmt::format("cannot write {}: another job is writing it", output.string()));
  fail_to_write(path_, error);
}

PartialFile::~PartialFile() {
  if (!path_.empty()) unlink(path_.c_str());
  close(descriptor_);
}

void PartialFile::move_to(const std::filesystem::path& path) {
  if (std::rename(path_.c_str(), path.c_str()) != 0) {
    fail_to_write(path_, errno);
  }
  path_.clear();
}

}  // namespace smalti
