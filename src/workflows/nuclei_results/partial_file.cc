#include "workflows/nuclei_results/partial_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "io/file_writer.h"
#include "smalti/error.h"

namespace smalti {

PartialFile::PartialFile(const std::filesystem::path& output)
    : path_(output.parent_path() / fmt::format(".{}.smalti-part", output.filename().string())),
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
