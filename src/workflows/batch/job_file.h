// A batch's TOML file, as it is written.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace smalti::batch {

using Words = std::vector<std::string>;

/// Where something stands in the file.
struct Place {
  std::string file;
  int line = 0;

  /// Throws InputError: "<file>, line <line>: <cause>".
  [[noreturn]] void fail(std::string_view cause) const;
  /// Fails for a word that is not among those known, and suggests the nearest.
  [[noreturn]] void fail_unknown(std::string_view kind, const std::string& word,
                                 const Words& known) const;
};

struct Setting {
  std::string key;  ///< With dashes for underscores.
  Place place;
  /// One for each item of a list. Only a list within a list gives more than one word.
  std::vector<Words> values;

  /// Fails unless there is just one.
  const std::string& word() const;
};

/// One [[job]]. Settings are in the file's order.
struct JobTable {
  Place place;
  std::vector<Setting> settings;
  std::vector<Setting> score;  ///< Its [job.score].
};

struct JobFile {
  Setting results;  ///< By default, the file's name with .csv.
  std::vector<JobTable> jobs;
};

/// Throws InputError, with the line, for what is no such file.
JobFile read_job_file(const std::filesystem::path& path);

}  // namespace smalti::batch
