// Preloaded into a command, it signals the process at an exact point of its work. $SIGNAL_AT is
// "write N SIGNAL", after the Nth write to a file, or "move N SIGNAL", before the Nth rename.
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

void reach(const char* event) {
  static std::atomic<long> count = 0;
  const char* wanted = std::getenv("SIGNAL_AT");
  if (wanted == nullptr || std::strncmp(wanted, event, std::strlen(event)) != 0) return;
  char* rest = nullptr;
  if (++count == std::strtol(wanted + std::strlen(event), &rest, 10)) {
    std::raise(static_cast<int>(std::strtol(rest, nullptr, 10)));
  }
}

template <class Result>
Result wrote(int descriptor, Result result) {
  struct stat status {};
  if (result > 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) reach("write");
  return result;
}

}  // namespace

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved.
ssize_t write(int file, const void* bytes, size_t count) {
  return wrote(file, REAL(write)(file, bytes, count));
}

ssize_t pwrite(int file, const void* bytes, size_t count, off_t at) {
  return wrote(file, REAL(pwrite)(file, bytes, count, at));
}

ssize_t pwrite64(int file, const void* bytes, size_t count, off64_t at) {
  return wrote(file, REAL(pwrite64)(file, bytes, count, at));
}

size_t fwrite(const void* items, size_t size, size_t count, FILE* file) {
  return wrote(fileno(file), REAL(fwrite)(items, size, count, file));
}

int rename(const char* from, const char* to) noexcept {
  reach("move");
  return REAL(rename)(from, to);
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to,
              unsigned flags) noexcept {
  reach("move");
  return REAL(renameat2)(from_folder, from, to_folder, to, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
