// Bringing the subjects of a prepared atlas into one space.
#pragma once

#include <filesystem>

#include "workflows/synthesis/manifest.h"

namespace smalti::synthesis {

/// Makes a template from the manifest's subjects, of which there is one or more, and registers each
/// to it. The files go into the folder of the next space, and the manifest that names them is
/// returned, not written.
Manifest make_common_space(const std::filesystem::path& folder, Manifest manifest,
                           const Context& context);

}  // namespace smalti::synthesis
