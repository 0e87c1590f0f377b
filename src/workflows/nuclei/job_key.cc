#include "workflows/nuclei/job_key.h"

#include <fmt/format.h>

#include "workflows/cluster/file_identity.h"

namespace smalti::nuclei {
namespace {

/// It changes whenever the decoding, the masks or the data of a record do.
constexpr int kSearchVersion = 2;

}  // namespace

std::string search_version() {
  return fmt::format("Smalti {}, search {}", SMALTI_VERSION, kSearchVersion);
}

std::string job_key(const std::string& identity, const Detector& detector,
                    const slide::Layer& layer, const CellMask& region, const CellMask& tissue) {
  return fmt::format("{}\n{}{}\ndownsample {}; region {:016x}; tissue {:016x}\n", search_version(),
                     identity, detector.fingerprint(), layer.downsample(),
                     cluster::checksum(std::as_bytes(region.values())),
                     cluster::checksum(std::as_bytes(tissue.values())));
}

}  // namespace smalti::nuclei
