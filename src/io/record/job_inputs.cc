#include "io/record/job_inputs.h"

#include <algorithm>
#include <set>

#include "io/number_pattern.h"
#include "smalti/volume_file.h"

namespace smalti::record {

namespace fs = std::filesystem;

bool covers(const std::string& argument, const std::string& file) {
  if (argument == "." || file == argument || file.starts_with(argument + '/')) return true;
  const auto pattern = NumberPattern::parse(argument);
  return pattern && pattern->folder() == fs::path(file).parent_path() &&
         pattern->number_in(fs::path(file).filename().native());
}

JobInputs find_inputs(const Arguments& arguments, const Paths& declared) {
  std::set<std::string> used;
  for (const fs::path& path : declared) {
    for (const fs::path& file : files_named_by(path)) used.insert(journal_name(file));
  }
  JobInputs inputs{.indirect = {"named by inputs"}};
  // By stamp, since a file may be declared under several names.
  std::set<std::string> seen;
  for (const auto& [name, values] : arguments) {
    Input& input = inputs.named.emplace_back(Input{name});
    Paths& files = input.files;
    for (const fs::path& value : values) {
      const std::string path = journal_name(without_series(value));
      const std::size_t before = files.size();
      if (used.contains(path)) {
        files.emplace_back(path);
      } else {
        std::ranges::copy_if(used, std::back_inserter(files),
                             [&](const std::string& file) { return covers(path, file); });
      }
      if (files.size() == before)
        std::ranges::copy(files_named_by(path), std::back_inserter(files));
    }
    std::ranges::transform(files, std::back_inserter(input.stamps), stamp_of);
    seen.insert(input.stamps.begin(), input.stamps.end());
  }
  for (const std::string& file : used) {
    const std::string stamp = stamp_of(file);
    if (!seen.insert(stamp).second) continue;
    inputs.indirect.files.emplace_back(file);
    inputs.indirect.stamps.push_back(stamp);
  }
  return inputs;
}

std::string checksum_of(const Input& input, Checksums& checksums) {
  std::string all;
  for (std::size_t i = 0; i < input.files.size(); ++i) {
    const std::string checksum = checksums.of(input.files[i]);
    if (checksum.empty() || stamp_of(input.files[i]) != input.stamps[i]) return "";
    all += checksum;
  }
  return input.files.size() > 1 ? checksum_of_bytes({all}) : all;
}

}  // namespace smalti::record
