#include "workflows/nuclei/job_key.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "workflows/nuclei/tile_store.h"

namespace smalti::nuclei {
namespace {

/// It changes whenever the decoding, the masks or the data of a record do.
constexpr int kSearchVersion = 2;

}  // namespace

std::string slide_identity(const slide::Slide& slide) {
  std::string identity;
  for (const std::filesystem::path& file : slide.files) {
    struct stat status {};
    if (stat(file.c_str(), &status) != 0) status = {};
    identity += fmt::format("file {}: {} bytes, modified {}.{:09}, changed {}.{:09}\n",
                            status.st_ino, status.st_size, status.st_mtim.tv_sec,
                            status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return identity;
}

std::string job_key(const std::string& identity, const Detector& detector,
                    const slide::Layer& layer, const CellMask& region, const CellMask& tissue) {
  return fmt::format("Smalti {}, search {}\n{}{}\ndownsample {}; region {:016x}; tissue {:016x}\n",
                     SMALTI_VERSION, kSearchVersion, identity, detector.fingerprint(),
                     layer.downsample(), checksum(std::as_bytes(region.values())),
                     checksum(std::as_bytes(tissue.values())));
}

}  // namespace smalti::nuclei
