// Synthesis on generated heads, whose true CT is known.
#pragma once

#include <filesystem>

#include "smalti/synthesis_files.h"

namespace smalti {

struct SynthesisDemo {
  SynthesisReport report;
  ImageScores scores;
  std::filesystem::path picture;
};

/// Makes `folder`, and writes into it a target, its true CT, an atlas, the synthetic CT and a
/// picture. `force` allows files of those names to be replaced.
SynthesisDemo run_synthesis_demo(const std::filesystem::path& folder, bool force,
                                 const Context& context);

}  // namespace smalti
