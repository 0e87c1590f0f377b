#include "workflows/nuclei/slide_folder.h"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "io/dicom/reader.h"
#include "io/photo/photo_folder.h"
#include "smalti/error.h"

namespace smalti::nuclei {
namespace {

namespace fs = std::filesystem;

/// Besides those of photos, which include TIFF's.
constexpr std::array<std::string_view, 10> kExtensions = {
    ".bif", ".btf", ".mrxs", ".ndpi", ".scn", ".svs", ".svslide", ".tf8", ".vms", ".vmu"};

/// A damaged one counts too, so that it is reported.
bool is_dicom_file(const fs::path& path) try {
  return folded_name(path.extension()) == ".dcm" || dicom::has_magic(SourceFile(path));
} catch (const InputError&) {
  return false;
}

/// In order. None if it is no folder.
std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (!entry.path().filename().native().starts_with('.')) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

FolderEntry entry_of(const fs::path& path, const fs::path& name,
                     const std::vector<fs::path>& files) {
  FolderEntry entry{path, name, {files.begin(), files.end()}};
  for (const fs::path& file : files) {
    std::error_code error;
    const std::uint64_t bytes = fs::file_size(file, error);
    if (!error) entry.bytes += bytes;
  }
  return entry;
}

}  // namespace

bool holds_dicom(const fs::path& folder) {
  return std::ranges::any_of(files_in(folder), is_dicom_file);
}

SlideFolder::SlideFolder(const fs::path& folder) {
  const PhotoFolder listing(folder);
  for (const fs::path& path : listing.photos())
    slides.push_back(entry_of(path, path.stem(), {path}));
  std::vector<fs::path> loose_dicom;
  for (const fs::path& path : listing.others()) {
    const std::string extension = folded_name(path.extension());
    if (holds_dicom(path)) {
      slides.push_back(entry_of(path, path.filename(), files_in(path)));
    } else if (std::ranges::count(kExtensions, extension) > 0) {
      std::vector<fs::path> files;
      if (extension == ".mrxs") files = files_in(folder / path.stem());
      files.push_back(path);
      slides.push_back(entry_of(path, path.stem(), files));
    } else if (is_dicom_file(path)) {
      loose_dicom.push_back(path);
    } else if (std::ranges::count(listing.others(), fs::path(path.string() + ".mrxs")) == 0) {
      skipped.push_back(path);
    }
  }
  if (loose_dicom.size() == 1) {
    slides.push_back(entry_of(loose_dicom[0], loose_dicom[0].stem(), loose_dicom));
  } else if (!loose_dicom.empty()) {
    slides.push_back(entry_of(folder, fs::canonical(folder).filename(), loose_dicom));
  }

  std::map<std::string, int> uses;
  for (const FolderEntry& slide : slides) ++uses[folded_name(slide.name)];
  for (FolderEntry& slide : slides) {
    if (uses[folded_name(slide.name)] > 1 && slide.path != folder) {
      slide.name = fs::path(slide.path).filename();
    }
  }
  std::ranges::sort(slides, {}, &FolderEntry::path);
}

}  // namespace smalti::nuclei
