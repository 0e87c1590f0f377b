// The photos in a folder.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace smalti {

/// The same for names that some file systems cannot tell apart: by case, or by how accents are
/// encoded.
std::string folded_name(const std::string& name);

class PhotoFolder {
 public:
  /// Does not look into subfolders. Throws InputError if the folder cannot be read.
  explicit PhotoFolder(const std::filesystem::path& folder);

  /// In order of name: what has a photo's extension, or has none and a photo's content.
  const std::vector<std::filesystem::path>& photos() const { return photos_; }
  /// Everything else that is not hidden.
  const std::vector<std::filesystem::path>& others() const { return others_; }

  /// The photo with this stem, in the same case if there is one. Of several, the PNG, since data
  /// sets keep masks beside their JPEGs. Throws InputError if that leaves a choice.
  std::optional<std::filesystem::path> find(const std::string& stem) const;

 private:
  std::vector<std::filesystem::path> photos_;
  std::vector<std::filesystem::path> others_;
  std::map<std::string, std::vector<std::filesystem::path>> by_folded_stem_;
};

}  // namespace smalti
