#include "workflows/depth/sequence.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <system_error>

#include "io/output_file.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"

namespace smalti::filter_files {
namespace {

namespace fs = std::filesystem;

void require_listed(const fs::path& folder, const std::error_code& error) {
  if (error) throw InputError(fmt::format("cannot read {}: {}", folder.string(), error.message()));
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  require_listed(folder, error);
  return names;
}

}  // namespace

std::vector<Still> list_sequence(const NumberPattern& pattern, const std::string& shown) {
  std::vector<Still> stills;
  std::error_code error;
  for (const std::int64_t number : pattern.numbers_on_disk(error)) {
    stills.push_back({pattern.path(number), number});
  }
  require_listed(pattern.folder(), error);
  if (stills.empty()) throw InputError(fmt::format("no file has a name like {}", shown));
  return stills;
}

std::vector<Still> list_folder(const fs::path& folder, std::vector<std::string>& others) {
  std::vector<std::string> names = names_in(folder);
  std::ranges::sort(names, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  std::vector<Still> stills;
  for (const std::string& name : names) {
    if (name.starts_with('.') || is_record_name(name)) continue;
    if (photo_format_by_name(name)) {
      stills.push_back({folder / name});
    } else {
      others.push_back(name);
    }
  }
  if (stills.empty()) {
    throw InputError(fmt::format("{} has no PNG, TIFF, PFM, JPEG or WebP files", folder.string()));
  }
  return stills;
}

void require_in_step(const std::vector<Still>& first, const std::vector<Still>& second) {
  std::set<fs::path> stems;
  for (const Still& still : second) stems.insert(still.path.stem());
  std::optional<std::int64_t> offset;
  for (std::size_t i = 0; i < first.size(); ++i) {
    const Still& a = first[i];
    const Still& b = second[i];
    bool in_step = a.path.stem() == b.path.stem() || !stems.contains(a.path.stem());
    if (a.number && b.number) {
      if (!offset) offset = *a.number - *b.number;
      in_step = offset == *a.number - *b.number;
    }
    if (!in_step) {
      throw InputError(fmt::format("a frame seems to be missing: {} would be paired with {}",
                                   a.path.string(), b.path.string()));
    }
  }
}

}  // namespace smalti::filter_files
