// What lies in a prepared atlas's folder and is no part of the atlas.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "workflows/synthesis/manifest.h"

namespace smalti::synthesis {

/// Removes every common space but that of `paths`, and what a killed build had staged. Anything
/// else in the folder is the user's.
void remove_leftovers(const PreparedPaths& paths, const Manifest& manifest);

/// From every common space. Once the manifest has lost the subject, they would pass for the user's.
void remove_space_pictures(const PreparedPaths& paths, const std::string& subject);

/// The folders among the subjects' that the manifest does not name.
std::vector<std::filesystem::path> unlisted_folders(const PreparedPaths& paths,
                                                    const Manifest& manifest);

}  // namespace smalti::synthesis
