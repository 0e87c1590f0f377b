#include "workflows/nuclei/folder_record.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sys/stat.h>

#include <algorithm>

#include "workflows/cluster/file_identity.h"
#include "workflows/nuclei/report_fields.h"
#include "workflows/nuclei_results/result_sink.h"

namespace smalti::nuclei {
namespace {

namespace fs = std::filesystem;

constexpr int kRecordVersion = 1;

constexpr std::chrono::seconds kLastMoments(2);

/// When a file was last written or got its name. Unlike its date, no copy or move brings that
/// along. 0 if it is missing.
std::chrono::nanoseconds changed_at(const fs::path& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return {};
  return std::chrono::seconds(status.st_ctim.tv_sec) +
         std::chrono::nanoseconds(status.st_ctim.tv_nsec);
}

bool is_there(const std::string& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::uint64_t hash_of(const std::string& text) {
  return cluster::checksum(std::as_bytes(std::span(text)));
}

/// Jobs on other folders, or for other formats, may write to the same folder at the same time.
fs::path record_path(const NucleiFiles& job, const std::string& format) {
  const std::uint64_t hash = hash_of(fs::canonical(job.slide).string() + format);
  return store_path(paths_of(job.results).front() / fs::path(fmt::format("slides-{:016x}", hash)));
}

std::string key_of(NucleiFiles job, const NucleiOptions& options) {
  job.results.force = false;
  return fmt::format("slides {}\n{}", kRecordVersion, fmt::join(facts_of(job, options), "\n"));
}

std::uint64_t number_of(const FolderEntry& slide, const NucleiFiles& files) {
  std::vector<fs::path> inputs = regions_of(files.results);
  inputs.insert(inputs.end(), slide.files.begin(), slide.files.end());
  return hash_of(slide.name + cluster::identity_of(inputs));
}

}  // namespace

std::string outputs_identity(const NucleiFiles& files) {
  const std::vector<std::string> outputs = paths_of(files.results);
  return cluster::identity_of(std::vector<fs::path>(outputs.begin(), outputs.end()));
}

FolderRecord::FolderRecord(const NucleiFiles& job, const NucleiOptions& options,
                           const std::string& format)
    : path_(record_path(job, format)),
      last_record_(changed_at(path_)),
      store_(path_, key_of(job, options)) {}

std::optional<NucleiReport> FolderRecord::report(const FolderEntry& slide,
                                                 const NucleiFiles& files) const {
  const std::uint64_t number = number_of(slide, files);
  if (!store_.has(number)) return std::nullopt;
  const auto outcome = unpack<std::optional<Outcome>>(store_.load(number));
  return outcome && outcome->identity == outputs_identity(files) ? outcome->report : std::nullopt;
}

bool FolderRecord::takes_back(const FolderEntry& slide, const NucleiFiles& files) {
  const std::uint64_t number = number_of(slide, files);
  const std::vector<std::string> outputs = paths_of(files.results);
  if (!store_.has(number) || unpack<std::optional<Outcome>>(store_.load(number)) ||
      std::ranges::none_of(outputs, is_there)) {
    return false;
  }
  const bool own = std::ranges::all_of(outputs, [&](const std::string& output) {
    return changed_at(output) <= last_record_ + kLastMoments;
  });
  // Else they would pass for this run's, should it be stopped too.
  if (!own) end(slide, files, {});
  return own;
}

void FolderRecord::begin(const FolderEntry& slide, const NucleiFiles& files) {
  if (std::ranges::any_of(paths_of(files.results), is_there)) return;
  store_.save(number_of(slide, files), pack(std::optional<Outcome>()));
}

void FolderRecord::end(const FolderEntry& slide, const NucleiFiles& files, const Outcome& outcome) {
  store_.save(number_of(slide, files), pack(std::optional(outcome)));
}

}  // namespace smalti::nuclei
