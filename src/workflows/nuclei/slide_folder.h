// The slides in a folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace smalti::nuclei {

struct FolderEntry {
  /// As open_slide() takes it.
  std::string path;
  /// For its outputs: the stem, or the whole name if another slide has that stem.
  std::string name;
  /// Those that hold its pixels.
  std::vector<std::string> files;
  std::uint64_t bytes = 0;
};

struct SlideFolder {
  /// Takes files by their extensions, and subfolders that hold DICOM. DICOM files that lie in the
  /// folder itself are one slide. Throws InputError if the folder cannot be read.
  explicit SlideFolder(const std::filesystem::path& folder);

  /// In order of name.
  std::vector<FolderEntry> slides;
  std::vector<std::string> skipped;
};

bool holds_dicom(const std::filesystem::path& folder);

}  // namespace smalti::nuclei
