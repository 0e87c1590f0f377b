#include "workflows/saliency/task.h"

#include "workflows/saliency/map_file.h"

namespace smalti {

Image<std::uint8_t> read_prior(const std::filesystem::path& path) {
  return path.empty() ? Image<std::uint8_t>() : read_map(path);
}

SaliencyFinding finding_of(const SaliencyResult& result, const SaliencyFiles& files,
                           double pixel_aspect) {
  SaliencyFinding finding{.box = result.box,
                          .confidence = result.confidence,
                          .superpixels = result.superpixels,
                          .iterations = result.iterations,
                          .cut = result.cut};
  if (files.aspect) {
    finding.crop = best_crop(result, *files.aspect / pixel_aspect);
  } else if (!files.outputs.crop.empty()) {
    finding.crop = result.box;
  }
  if (result.details) finding.energy = result.details->energy;
  return finding;
}

}  // namespace smalti
