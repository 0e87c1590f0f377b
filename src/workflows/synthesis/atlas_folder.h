// Finding an atlas's files.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace smalti::synthesis {

struct SubjectFiles {
  std::string name;
  std::vector<std::filesystem::path> sources;  ///< One for each contrast.
  std::filesystem::path output;

  /// The sources, then the output.
  std::vector<std::filesystem::path> volumes() const;
  /// Of them all, by their headers.
  std::size_t voxels() const;
};

/// In order of name, without what file managers and archivers leave behind.
std::vector<std::filesystem::path> visible_entries(const std::filesystem::path& folder);

/// In order of name: a subject for each folder that is not hidden, or for each row of a CSV list
/// with the columns `subject`, `from` and `to`. Throws InputError if there is none, or if one has
/// no volume, or several, of a name. The folder `skipped` is no subject.
std::vector<SubjectFiles> list_atlas(const std::filesystem::path& path,
                                     std::span<const std::string> from, const std::string& to,
                                     const std::filesystem::path& skipped = {});

}  // namespace smalti::synthesis
