#include "io/source_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "smalti/error.h"

namespace smalti {

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
SourceFile::SourceFile(const std::filesystem::path& path)
    : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw InputError(std::generic_category().message(errno));
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    throw InputError("it is not a regular file");
  }
  size_ = status.st_size;
}

SourceFile::~SourceFile() { close(descriptor_); }

void SourceFile::require(std::uint64_t offset, std::uint64_t count) const {
  if (offset > size_ || count > size_ - offset) throw InputError("the file is cut short");
}

void SourceFile::read(std::uint64_t offset, std::span<std::uint8_t> bytes) const {
  require(offset, bytes.size());
  while (!bytes.empty()) {
    const ssize_t count =
        pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count == 0) throw InputError("the file is cut short");
    // A failing disk or network is not the file's fault, and finished work stays for a retry.
    if (count < 0) {
      throw Error("cannot read " + path_.string() + ": " + std::generic_category().message(errno));
    }
    offset += count;
    bytes = bytes.subspan(count);
  }
}

}  // namespace smalti
