// Finding an atlas's files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace smalti::synthesis {

struct SubjectFiles {
  std::string name;
  std::filesystem::path source;
  std::filesystem::path output;
};

/// One subject for each folder that is not hidden, in order of name. Throws InputError if there is
/// none, or if one has no volume, or several, of either name.
std::vector<SubjectFiles> list_atlas(const std::filesystem::path& folder, const std::string& from,
                                     const std::string& to);

}  // namespace smalti::synthesis
