// Saliency on a generated photo, whose true mask is known.
#pragma once

#include <filesystem>

#include "smalti/saliency_files.h"

namespace smalti {

struct SaliencyDemo {
  SaliencyReport report;  ///< With one item, which has one finding.
  SaliencyScores scores;
  std::filesystem::path picture;
};

/// Makes `folder`, and writes into it saliency.png, a picture of the steps, and a folder saliency/
/// with the photo, its true mask and the results. `force` allows such files to be replaced.
SaliencyDemo run_saliency_demo(const std::filesystem::path& folder, bool force,
                               const Context& context);

}  // namespace smalti
