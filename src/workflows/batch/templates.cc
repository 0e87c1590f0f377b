#include "workflows/batch/templates.h"

#include <fmt/format.h>
#include <glib.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "io/output_file.h"
#include "io/record/checksum.h"
#include "smalti/volume_file.h"

namespace smalti::batch {
namespace {

namespace fs = std::filesystem;

Words find_matches(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
  Words paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::erase_if(paths, [](const std::string& path) { return is_record_name(path); });
  return paths;
}

}  // namespace

std::string fill_path(std::string typed, const Placeholders& values, const Place& place) {
  if (typed.starts_with("\\\\") || typed.find(":\\") == 1 || typed.find(":/") == 1) {
    place.fail(
        fmt::format("{} is on a Windows drive; give the path from this file's folder", typed));
  }
  if (typed.starts_with("~/")) {
    place.fail("~ means nothing here; give the whole path, or that from this file's folder");
  }
  std::ranges::replace(typed, '\\', '/');
  std::string path;
  for (std::size_t i = 0; i < typed.size(); ++i) {
    const bool brace = typed[i] == '{' || typed[i] == '}';
    if (!brace || typed[i + 1] == typed[i]) {
      path += typed[brace ? i++ : i];
      continue;
    }
    const std::size_t end = typed.find('}', i + 1);
    if (typed[i] == '}' || end == typed.npos) {
      place.fail(fmt::format("{} has a lone brace; double one that is part of the name", typed));
    }
    std::string name = typed.substr(i + 1, end - i - 1);
    std::ranges::replace(name, '_', '-');
    if (!values.contains(name)) {
      Words known;
      for (const auto& entry : values) known.push_back(entry.first);
      place.fail_unknown("placeholder here", name, known);
    }
    path += values.at(name);
    i = end;
  }
  return path;
}

std::set<std::string> spellings_of(const std::string& path) {
  std::set<std::string> spellings{path};
  for (const GNormalizeMode mode : {G_NORMALIZE_NFC, G_NORMALIZE_NFD}) {
    const std::unique_ptr<gchar, decltype(&g_free)> other(g_utf8_normalize(path.c_str(), -1, mode),
                                                          g_free);
    if (other) spellings.emplace(other.get());
  }
  return spellings;
}

std::string as_on_disk(const std::string& path) {
  const auto finds = [](const std::string& one) {
    std::error_code error;
    return fs::exists(without_series(one), error) || !find_matches(one).empty();
  };
  for (const std::string& other : spellings_of(path)) {
    if (other != path && !finds(path) && finds(other)) return other;
  }
  return path;
}

std::string stem_of(const std::string& path) {
  const fs::path found = without_series(path);
  const fs::path name = fs::path(record::journal_name(found)).filename();
  std::error_code error;
  if (fs::is_directory(found, error)) return name;
  return name.extension() == ".gz" ? name.stem().stem() : name.stem();
}

void add_input_placeholders(const std::string& input, Placeholders& values) {
  const fs::path path = record::journal_name(input);
  values["stem"] = stem_of(input);
  values["name"] = path.filename();
  values["dir"] = path.has_parent_path() ? path.parent_path() : ".";
  values["parent"] = fs::absolute(path).lexically_normal().parent_path().filename();
}

bool is_glob(const std::string& path) {
  std::error_code error;
  return path.find_first_of("*?[") != path.npos && !fs::exists(path, error);
}

Words glob_matches(const std::string& pattern, const Place& place) {
  if (pattern.find("**") != pattern.npos) place.fail("write */ for each level of folders, not **");
  std::set<std::string> paths;
  for (const std::string& spelling : spellings_of(pattern)) {
    std::ranges::move(find_matches(spelling), std::inserter(paths, paths.end()));
  }
  if (paths.empty()) place.fail(fmt::format("nothing matches {}", pattern));
  return {paths.begin(), paths.end()};
}

}  // namespace smalti::batch
