// From the inputs and outputs that were named to one task for each photo or video.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "workflows/saliency/task.h"

namespace smalti {

struct Plan {
  bool batch = false;  ///< There is a folder, or more than one input.
  std::vector<Task> tasks;
  std::filesystem::path common_prior;
  std::vector<std::filesystem::path> inputs;   ///< Every file that must not be replaced.
  std::vector<std::filesystem::path> folders;  ///< For outputs.
};

/// Writes nothing. Adds to the report's `skipped`, `warnings` and `failures`.
Plan make_plan(const SaliencyFiles& files, SaliencyReport& report);

}  // namespace smalti
