#include "core/memory.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "smalti/error.h"

namespace smalti {

double memory_limit() {
  double limit =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit own{}; getrlimit(resource, &own) == 0) {
      limit = std::min(limit, static_cast<double>(own.rlim_cur));
    }
  }
  // Containers and Slurm set the limit on the process's control group or on one above it.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    std::filesystem::path folder = "/sys/fs/cgroup";
    for (const auto& part : std::filesystem::path(line.substr(3))) {
      folder /= part.relative_path();
      if (double bytes = 0; std::ifstream(folder / "memory.max") >> bytes) {
        limit = std::min(limit, bytes);
      }
    }
  }
  return limit;
}

void require_memory(double bytes, std::string_view what) {
  if (const double limit = memory_limit(); bytes > limit) {
    throw InputError(fmt::format("{} needs {:.1f} GB of memory, and there are {:.1f} GB", what,
                                 bytes / 1e9, limit / 1e9));
  }
}

void keep_freed_memory(std::size_t bytes) {
  // See M_MMAP_THRESHOLD in mallopt(3). A block of 32 MB or more has no effect.
  void* volatile block = std::malloc(std::min(bytes / 2, std::size_t{31} << 20));
  std::free(block);
}

}  // namespace smalti
