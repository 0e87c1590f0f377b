#include "workflows/atlas/leftovers.h"

#include <unistd.h>

#include <algorithm>

#include "io/output_file.h"
#include "workflows/synthesis/atlas_folder.h"

namespace smalti::synthesis {
namespace {

namespace fs = std::filesystem;

/// None if it is not a folder that can be read.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code error;
  return {fs::directory_iterator(folder, error), fs::directory_iterator()};
}

void remove_staging(const fs::path& folder) {
  for (const fs::path& path : entries_of(folder)) {
    if (path.filename().native().starts_with(".smalti-")) fs::remove_all(path);
  }
}

bool is_space(const std::string& name) {
  constexpr std::string_view kPrefix = "space-";
  return name.starts_with(kPrefix) && name.size() > kPrefix.size() &&
         name.find_first_not_of("0123456789", kPrefix.size()) == std::string::npos;
}

/// Removes the file of that name from a space's folder, with its record.
void remove_from(const fs::path& space, const fs::path& like) {
  const fs::path path = space / like.filename();
  unlink(path.c_str());
  unlink(record_beside(path).c_str());
}

}  // namespace

void remove_leftovers(const PreparedPaths& paths, const Manifest& manifest) {
  for (const fs::path& folder : entries_of(paths.root)) {
    if (!is_space(folder.filename()) || folder.filename() == paths.common().filename()) continue;
    remove_staging(folder);
    remove_from(folder, paths.template_volume());
    remove_from(folder, paths.template_mask());
    for (const Manifest::Entry& entry : manifest.subjects)
      remove_from(folder, paths.space_picture(entry.name));
    rmdir(folder.c_str());
  }
  for (const fs::path& folder : entries_of(paths.subjects())) remove_staging(folder);
}

void remove_space_pictures(const PreparedPaths& paths, const std::string& subject) {
  for (const fs::path& folder : entries_of(paths.root)) {
    if (is_space(folder.filename())) remove_from(folder, paths.space_picture(subject));
  }
}

std::vector<fs::path> unlisted_folders(const PreparedPaths& paths, const Manifest& manifest) {
  if (entries_of(paths.subjects()).empty()) return {};
  std::vector<fs::path> folders = visible_entries(paths.subjects());
  std::erase_if(folders, [&](const fs::path& folder) {
    return entries_of(folder).empty() ||
           std::ranges::binary_search(manifest.subjects, folder.filename().native(), {},
                                      &Manifest::Entry::name);
  });
  return folders;
}

}  // namespace smalti::synthesis
