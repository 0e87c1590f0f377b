#include "workflows/cluster/file_identity.h"

#include <fmt/format.h>
#include <isa-l/crc64.h>
#include <sys/stat.h>

namespace smalti::cluster {

std::string identity_of(std::span<const std::filesystem::path> files) {
  std::string identity;
  for (const std::filesystem::path& file : files) {
    struct stat status {};
    if (stat(file.c_str(), &status) != 0) status = {};
    identity += fmt::format("file {}: {} bytes, modified {}.{:09}, changed {}.{:09}\n",
                            status.st_ino, status.st_size, status.st_mtim.tv_sec,
                            status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return identity;
}

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t before) {
  return crc64_ecma_refl(before, reinterpret_cast<const unsigned char*>(bytes.data()),
                         bytes.size());
}

}  // namespace smalti::cluster
