#include "io/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "io/file_writer.h"
#include "io/folder_swap.h"
#include "smalti/error.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExists = "it exists already; use --force to replace it";
constexpr std::string_view kRecordEnding = ".smalti.json";

std::function<OutputRecorder(const std::vector<fs::path>&)> make_recorder;

[[noreturn]] void refuse(const fs::path& output, std::string_view cause) {
  throw InputError(fmt::format("cannot write {}: {}", output.string(), cause));
}

// One spelling for each place. A link in the last part is not followed: it is what gets replaced.
fs::path destination_of(const fs::path& output) {
  const fs::path given = output.has_parent_path() ? output.parent_path() : ".";
  std::error_code error;
  const fs::path folder = fs::canonical(given, error);
  if (error == std::errc::no_such_file_or_directory) {
    refuse(output, fmt::format("the folder {} does not exist", given.string()));
  }
  if (error) refuse(output, error.message());
  return folder / output.filename();
}

// The same for all names of one file.
std::optional<std::pair<std::uint64_t, std::uint64_t>> identity_of(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return {{status.st_dev, status.st_ino}};
}

// A file system that writes lazily reports a full disk only here.
void flush(const fs::path& staged, const fs::path& given) {
  const File file(std::fopen(staged.c_str(), "re"));
  if (!file || fsync(fileno(file.get())) != 0) fail_to_write(given, errno);
}

// Returns errno, or 0.
int move_file(const fs::path& from, const fs::path& to, bool replace) {
  if (!replace) {
    if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return 0;
    // NFS cannot rename without replacing, so there the name is first claimed by an empty file.
    if (errno != EINVAL || !File(std::fopen(to.c_str(), "wxe"))) return errno;
  }
  if (std::rename(from.c_str(), to.c_str()) == 0) return 0;
  const int error = errno;
  if (!replace) unlink(to.c_str());
  return error;
}

}  // namespace

fs::path record_beside(const fs::path& output) { return fs::path(output) += kRecordEnding; }

bool is_record_name(const fs::path& path) { return path.native().ends_with(kRecordEnding); }

void record_outputs_with(std::function<OutputRecorder(const std::vector<fs::path>&)> make) {
  make_recorder = std::move(make);
}

OutputFiles::OutputFiles(bool force, const std::vector<fs::path>& inputs) : force_(force) {
  if (make_recorder) recorder_ = make_recorder(inputs);
  for (const fs::path& input : inputs) {
    if (const auto identity = identity_of(input)) inputs_.emplace(*identity, input);
  }
}

OutputFiles::~OutputFiles() {
  staging_.clear();
  for (; !made_folders_.empty(); made_folders_.pop_back()) rmdir(made_folders_.back().c_str());
}

void OutputFiles::make_folder(const fs::path& folder) {
  const std::lock_guard lock(mutex_);
  fs::path reached;
  for (const fs::path& part : folder) {
    reached /= part;
    std::error_code error;
    if (fs::create_directory(reached, error)) made_folders_.push_back(reached);
    if (error == std::errc::file_exists) refuse(folder, reached.string() + " is not a folder");
    if (error) refuse(folder, error.message());
  }
}

void OutputFiles::check(const fs::path& output) const {
  std::error_code error;
  const fs::file_status entry = fs::symlink_status(output, error);
  if (!fs::status_known(entry)) refuse(output, error.message());
  if (!fs::exists(entry)) return;
  const fs::file_status target = fs::status(output, error);
  if (fs::is_directory(target)) refuse(output, "it is a folder");
  if (fs::is_other(target)) refuse(output, "it is not a regular file");
  if (const auto identity = identity_of(output); identity && inputs_.contains(*identity)) {
    refuse(output, fmt::format("it is the input {}", inputs_.at(*identity).string()));
  }
  if (!force_) refuse(output, kExists);
}

void OutputFiles::declare(const fs::path& output) {
  const std::lock_guard lock(mutex_);
  if (output.empty()) throw InputError("the name of an output is empty");
  const fs::path destination = destination_of(output);
  if (outputs_.contains(destination)) refuse(output, "it is named for two outputs");

  check(output);

  // Permission bits do not tell: quotas, network file systems and root have their own rules.
  if (const fs::path folder = destination.parent_path(); !first_declared_.contains(folder)) {
    std::string trial = folder / ".smalti-XXXXXX";
    if (mkdtemp(trial.data()) == nullptr) {
      refuse(output, "its folder is not writable: " + std::generic_category().message(errno));
    }
    rmdir(trial.c_str());
    first_declared_[folder] = destination;
  }
  outputs_[destination].given = output;
}

void OutputFiles::spare_inputs_in(const fs::path& leftovers) const {
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(leftovers, error))) return;
  for (fs::recursive_directory_iterator entry(leftovers, error), end; entry != end;
       entry.increment(error)) {
    const auto identity = identity_of(entry->path());
    if (!identity || !inputs_.contains(*identity)) continue;
    throw InputError(
        fmt::format("{} lies among a stopped job's files, which this job would remove; "
                    "move it elsewhere first",
                    inputs_.at(*identity).string()));
  }
}

fs::path OutputFiles::stage(const fs::path& output) {
  const std::lock_guard lock(mutex_);
  const auto found = outputs_.find(destination_of(output));
  if (found == outputs_.end()) throw Error(output.string() + " was not declared as an output");
  const fs::path folder = found->first.parent_path();
  const fs::path& first = first_declared_.at(folder);
  if (!staging_.contains(folder)) spare_inputs_in(staging_place(first));
  const auto staging = staging_.try_emplace(folder, first).first;
  return found->second.staged = staging->second.path() / output.filename();
}

void OutputFiles::commit_as_one(const fs::path& folder, const std::vector<fs::path>& earlier) {
  const std::lock_guard lock(mutex_);
  whole_folder_ = fs::canonical(folder);
  for (const fs::path& file : earlier) {
    check(file);
    earlier_.insert(destination_of(file));
  }
}

void OutputFiles::commit() {
  const std::lock_guard lock(mutex_);
  finish(outputs_);
  // It outlives staging_, whose open lock may end up in it.
  std::optional<StagingFolder> beside;
  if (staging_.contains(whole_folder_)) move_as_one(beside);
  move_into_place(outputs_);
  for (const fs::path& file : std::exchange(earlier_, {})) fs::remove(file);
  for (auto& entry : outputs_) entry.second.staged.clear();
  staging_.clear();
}

void OutputFiles::commit(std::span<const fs::path> outputs) {
  Outputs chosen;
  for (const fs::path& output : outputs) {
    const fs::path destination = destination_of(output);
    const std::lock_guard lock(mutex_);
    if (!chosen.insert(outputs_.extract(destination)).inserted) {
      throw Error(output.string() + " was not declared as an output");
    }
  }
  finish(chosen);
  move_into_place(chosen);
}

void OutputFiles::finish(Outputs& outputs) const {
  for (auto& [destination, output] : outputs) {
    if (output.staged.empty()) continue;
    const std::string record = recorder_ ? recorder_(output.staged, output.given) : "";
    flush(output.staged, output.given);
    if (record.empty()) continue;
    FileWriter file(record_beside(output.staged));
    file.write(record.data(), record.size());
    file.close();
    flush(record_beside(output.staged), record_beside(output.given));
    output.recorded_beside = true;
  }
}

void OutputFiles::move_as_one(std::optional<StagingFolder>& beside) {
  std::set<fs::path> replaced = earlier_;
  for (const auto& [destination, output] : outputs_) {
    if (output.staged.empty()) continue;
    // A name that has been taken meanwhile, in any folder, stops them all.
    check(output.given);
    replaced.insert({destination, record_beside(destination)});
  }
  const StagingFolder& staging = staging_.at(whole_folder_);
  if (!may_swap(whole_folder_, staging, replaced)) return;
  try {
    spare_inputs_in(staging_place(whole_folder_));
    beside.emplace(whole_folder_);
  } catch (const Error&) {
    return;  // Only the folder itself has to be writable.
  }
  if (!swap_folder(whole_folder_, staging, *beside, replaced, force_)) return;
  earlier_.clear();
  for (auto& [destination, output] : outputs_) {
    if (destination.parent_path() == whole_folder_) output.staged.clear();
  }
}

void OutputFiles::move_into_place(const Outputs& outputs) const {
  for (const auto& [destination, output] : outputs) {
    std::error_code error;
    if (force_ || output.staged.empty()) continue;
    if (fs::exists(fs::symlink_status(destination, error))) refuse(output.given, kExists);
  }

  std::vector<fs::path> created;
  try {
    for (const auto& [destination, output] : outputs) {
      if (output.staged.empty()) continue;
      // The old record goes first and the new one comes last, so none is ever beside another's
      // file.
      const fs::path record = record_beside(destination);
      unlink(record.c_str());
      if (const int error = move_file(output.staged, destination, force_); error != 0) {
        if (error == EEXIST) refuse(output.given, kExists);
        fail_to_write(output.given, error);
      }
      if (!force_) created.push_back(destination);
      if (output.recorded_beside &&
          std::rename(record_beside(output.staged).c_str(), record.c_str()) != 0) {
        fail_to_write(record_beside(output.given), errno);
      }
    }
  } catch (...) {
    for (const fs::path& path : created) unlink(path.c_str());
    throw;
  }
}

}  // namespace smalti
