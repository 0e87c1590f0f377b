#include "workflows/synthesis/atlas_folder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "smalti/error.h"
#include "smalti/volume_file.h"

namespace smalti::synthesis {
namespace {

namespace fs = std::filesystem;

/// In order of name, without what file managers and archivers leave behind.
std::vector<fs::path> visible_entries(const fs::path& folder) {
  std::error_code error;
  fs::directory_iterator entries(folder, error);
  if (error) throw InputError(fmt::format("{}: {}", folder.string(), error.message()));
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && name != "__MACOSX" && name != "@eaDir") paths.push_back(entry);
  }
  std::ranges::sort(paths);
  return paths;
}

/// A name may end in #CHOICE, for one of several DICOM series.
fs::path find_volume(const fs::path& folder, const std::string& name, std::string_view option) {
  const std::size_t mark = std::min(name.find('#'), name.size());
  std::vector<std::string> all;
  std::vector<std::string> named;
  for (const fs::path& path : visible_entries(folder)) {
    const std::optional<std::string> stem = volume_stem(path);
    if (stem) all.push_back(path.filename());
    if (stem == name) {
      named.push_back(path.filename());
    } else if (stem == name.substr(0, mark)) {
      named.push_back(with_series(path.filename(), name.substr(mark + 1)));
    }
  }
  // A converted volume often lies beside its DICOM folder, which then counts only for a choice.
  if (named.size() > 1) {
    std::erase_if(named, [&](const auto& one) { return (one == name) == (mark == name.size()); });
  }
  if (named.size() == 1) return folder / named[0];
  if (named.size() > 1) {
    throw InputError(fmt::format("{}: several volumes are named '{}' ({}); keep one",
                                 folder.string(), name, fmt::join(named, ", ")));
  }
  throw InputError(fmt::format("{}: no volume is named '{}' ({}); it has {}", folder.string(), name,
                               option,
                               all.empty() ? "none" : fmt::to_string(fmt::join(all, ", "))));
}

}  // namespace

std::vector<SubjectFiles> list_atlas(const fs::path& folder, const std::string& from,
                                     const std::string& to) {
  std::vector<SubjectFiles> subjects;
  for (const fs::path& path : visible_entries(folder)) {
    std::error_code error;
    const bool is_folder = fs::is_directory(path, error);
    if (error) throw InputError(fmt::format("{}: {}", path.string(), error.message()));
    if (!is_folder) continue;
    subjects.push_back(
        {path.filename(), find_volume(path, from, "--from"), find_volume(path, to, "--to")});
  }
  if (subjects.empty()) {
    throw InputError(fmt::format(
        "{}: the atlas is empty; it needs a folder for each subject, such as s01/{}.nii.gz with "
        "s01/{}.nii.gz",
        folder.string(), from, to));
  }
  return subjects;
}

}  // namespace smalti::synthesis
