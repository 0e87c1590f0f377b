#include "io/work_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <functional>
#include <string>

#include "io/staging_names.h"
#include "smalti/error.h"

namespace smalti {

namespace fs = std::filesystem;

fs::path named_after(const fs::path& output, std::string_view prefix, std::string_view suffix) {
  // A staged file's path has the name twice, and SQLite takes 512 bytes at the most.
  constexpr std::size_t kLongestName = 40;
  std::string name = output.filename();
  if (name.size() > kLongestName) {
    std::size_t kept = kLongestName;
    while (kept > 0 && (name[kept] & 0xc0) == 0x80) --kept;  // Whole characters of UTF-8.
    name = fmt::format("{}-{:016x}", name.substr(0, kept), std::hash<std::string>()(name));
  }
  return output.parent_path() / fmt::format("{}{}{}", prefix, name, suffix);
}

File open_locked(const fs::path& path) {
  for (;;) {
    const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (descriptor < 0) return nullptr;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(descriptor);
      errno = EWOULDBLOCK;
      return nullptr;
    }
    struct stat status {};
    // With no name left, the job that held it has finished meanwhile.
    if (fstat(descriptor, &status) != 0 || status.st_nlink > 0) {
      return File(fdopen(descriptor, "r+"));
    }
    close(descriptor);
  }
}

fs::path staging_place(const fs::path& output) { return named_after(output, kStagingPrefix, ""); }

StagingFolder::StagingFolder(const fs::path& output)
    : place_(staging_place(output)), lock_path_(place_ / ".smalti-lock") {
  const auto fail = [&](const std::string& cause) {
    throw Error(fmt::format("cannot write {}: {}", output.string(), cause));
  };
  if (mkdir(place_.c_str(), 0700) != 0) {
    if (errno != EEXIST) fail_to_write(output, errno);
    // Anyone can put a link or a folder of this name in a place such as /tmp.
    struct stat status {};
    if (lstat(place_.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid()) {
      fail(place_.string() + " is in the way, and is not a folder of yours");
    }
  }
  lock_ = open_locked(lock_path_);
  if (!lock_ && errno == EWOULDBLOCK) fail("another job is writing it");
  std::string own = place_ / kOwnFolder;
  if (lock_) {
    std::error_code error;
    for (fs::directory_iterator entry(place_, error), end; entry != end; entry.increment(error)) {
      if (entry->path() != lock_path_) fs::remove_all(entry->path(), error);
    }
  }
  if (!lock_ || mkdtemp(own.data()) == nullptr) {
    const int error = errno;
    release();
    fail_to_write(output, error);
  }
  path_ = own;
}

StagingFolder::~StagingFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  release();
}

void StagingFolder::release() {
  if (lock_) unlink(lock_path_.c_str());
  lock_.reset();  // NFS keeps an open file in its folder.
  rmdir(place_.c_str());
}

}  // namespace smalti
