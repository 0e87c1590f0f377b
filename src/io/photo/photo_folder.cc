#include "io/photo/photo_folder.h"

#include <fmt/format.h>
#include <glib.h>

#include <algorithm>
#include <functional>
#include <memory>

#include "io/output_file.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"

namespace smalti {

namespace fs = std::filesystem;

std::string folded_name(const std::string& name) {
  using Text = std::unique_ptr<gchar, decltype(&g_free)>;
  const Text valid(g_utf8_make_valid(name.c_str(), -1), g_free);
  const Text folded(g_utf8_casefold(valid.get(), -1), g_free);
  return Text(g_utf8_normalize(folded.get(), -1, G_NORMALIZE_NFD), g_free).get();
}

PhotoFolder::PhotoFolder(const fs::path& folder) {
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const fs::path& path = entry.path();
      if (path.filename().native().starts_with('.') || is_record_name(path)) continue;
      // A camera's raw file starts like a TIFF, but would be read as its thumbnail.
      const auto format =
          path.has_extension() ? photo_format_by_name(path) : photo_format_by_content(path);
      std::error_code ignored;
      (format && !entry.is_directory(ignored) ? photos_ : others_).push_back(path);
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot read {}: {}", folder.string(), error.code().message()));
  }
  std::ranges::sort(photos_);
  std::ranges::sort(others_);
  for (const fs::path& photo : photos_) by_folded_stem_[folded_name(photo.stem())].push_back(photo);
}

std::optional<fs::path> PhotoFolder::find(const std::string& stem) const {
  const auto entry = by_folded_stem_.find(folded_name(stem));
  if (entry == by_folded_stem_.end()) return std::nullopt;
  std::vector<fs::path> found = entry->second;
  const auto prefer = [&](const auto& better) {
    if (std::ranges::any_of(found, better)) std::erase_if(found, std::not_fn(better));
  };
  prefer([&](const fs::path& path) { return path.stem() == stem; });
  prefer([](const fs::path& path) { return photo_format_by_name(path) == PhotoFormat::kPng; });
  if (found.size() > 1) {
    throw InputError(fmt::format("both {} and {} have the stem '{}'", found[0].string(),
                                 found[1].string(), stem));
  }
  return found.front();
}

}  // namespace smalti
