// The nuclei of a generated section, whose true nuclei are known.
#pragma once

#include <filesystem>

#include "smalti/nuclei_files.h"

namespace smalti {

struct NucleiDemo {
  NucleiReport report;  ///< Its grade is the tumour's, against the glands.
  NucleiScores scores;
  std::filesystem::path picture;
};

/// Makes `folder`, and writes into it nuclei.png, a picture of the steps, and a folder nuclei/ with
/// the section, its true labels, two regions and the results. `force` allows such files to be
/// replaced.
NucleiDemo run_nuclei_demo(const std::filesystem::path& folder, bool force, const Context& context);

}  // namespace smalti
