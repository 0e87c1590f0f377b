#include "workflows/synthesis/atlas_folder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "io/csv_table.h"
#include "smalti/error.h"
#include "smalti/volume_file.h"
#include "workflows/synthesis/manifest.h"

namespace smalti::synthesis {
namespace {

namespace fs = std::filesystem;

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

/// SynthRAD keeps its pictures and tables beside the subjects.
bool holds_no_subject(const fs::path& folder) {
  const std::string name = folder.filename();
  if (name == "overview" || name == "overviews") {
    return std::ranges::none_of(visible_entries(folder),
                                [](const fs::path& path) { return volume_stem(path).has_value(); });
  }
  std::error_code unreadable;
  return fs::exists(PreparedPaths{folder}.manifest(), unreadable);
}

std::vector<SubjectFiles> list_folder(const fs::path& folder, std::span<const std::string> from,
                                      const std::string& to, const fs::path& skipped) {
  std::vector<SubjectFiles> subjects;
  for (const fs::path& path : visible_entries(folder)) {
    std::error_code error;
    const bool is_folder = fs::is_directory(path, error);
    if (error) throw InputError(fmt::format("{}: {}", path.string(), error.message()));
    if (!is_folder || fs::equivalent(path, skipped, error) || holds_no_subject(path)) continue;
    SubjectFiles& subject = subjects.emplace_back(path.filename());
    for (const std::string& name : from)
      subject.sources.push_back(find_volume(path, name, "--from"));
    subject.output = find_volume(path, to, "--to");
  }
  if (subjects.empty()) {
    throw InputError(fmt::format(
        "{}: the atlas is empty; it needs a folder for each subject, such as s01/{}.nii.gz with "
        "s01/{}.nii.gz",
        folder.string(), from[0], to));
  }
  return subjects;
}

std::vector<SubjectFiles> list_rows(const fs::path& list, std::span<const std::string> from,
                                    const std::string& to) {
  std::vector<std::string> columns{"subject", to};
  columns.insert(columns.end(), from.begin(), from.end());
  std::map<std::string, SubjectFiles> by_name;
  for (CsvTable table(list, columns); table.next();) {
    const auto cell = [&](std::size_t column) {
      if (table.text(column).empty()) table.fail(fmt::format("'{}' is empty", columns[column]));
      return table.text(column);
    };
    const auto file = [&](std::size_t column) {
      std::string text = cell(column);
      std::error_code error;
      // A list that was typed on Windows.
      if (!fs::exists(without_series(list.parent_path() / text), error))
        std::ranges::replace(text, '\\', '/');
      fs::path path = list.parent_path() / text;
      if (!fs::exists(without_series(path), error))
        table.fail(fmt::format("there is no {}", path.string()));
      return path;
    };
    SubjectFiles subject{cell(0), {}, file(1)};
    for (std::size_t i = 2; i < columns.size(); ++i) subject.sources.push_back(file(i));
    if (!by_name.emplace(subject.name, subject).second) {
      table.fail(fmt::format("subject {} is listed above too", subject.name));
    }
  }
  if (by_name.empty())
    throw InputError(list.string() + ": the atlas is empty; it lists no subject");
  std::vector<SubjectFiles> subjects;
  subjects.reserve(by_name.size());
  for (auto& [name, subject] : by_name) subjects.push_back(std::move(subject));
  return subjects;
}

}  // namespace

std::vector<fs::path> SubjectFiles::volumes() const {
  std::vector<fs::path> all = sources;
  all.push_back(output);
  return all;
}

std::size_t SubjectFiles::voxels() const {
  std::size_t count = 0;
  for (const fs::path& volume : volumes()) count += voxel_count(read_grid(volume).size);
  return count;
}

std::vector<fs::path> visible_entries(const fs::path& folder) {
  std::error_code error;
  fs::directory_iterator entries(folder, error);
  if (error) throw InputError(fmt::format("{}: {}", folder.string(), error.message()));
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && name != "__MACOSX" && name != "@eaDir" && name != "lost+found")
      paths.push_back(entry);
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<SubjectFiles> list_atlas(const fs::path& path, std::span<const std::string> from,
                                     const std::string& to, const fs::path& skipped) {
  std::error_code error;
  return fs::is_regular_file(path, error) ? list_rows(path, from, to)
                                          : list_folder(path, from, to, skipped);
}

}  // namespace smalti::synthesis
