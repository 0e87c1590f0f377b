#include "io/output_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "io/file_writer.h"
#include "smalti/error.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExists = "it exists already; use --force to replace it";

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

// Empty, with errno set, if it cannot be made.
fs::path make_hidden_folder(const fs::path& within) {
  std::string name = within / ".smalti-XXXXXX";
  return mkdtemp(name.data()) != nullptr ? name : "";
}

}  // namespace

OutputFiles::OutputFiles(bool force, std::vector<fs::path> inputs)
    : force_(force), inputs_(std::move(inputs)) {}

OutputFiles::~OutputFiles() { remove_staging(); }

void OutputFiles::remove_staging() {
  std::error_code ignored;
  for (const auto& entry : staging_) fs::remove_all(entry.second, ignored);
  staging_.clear();
}

void OutputFiles::declare(const fs::path& output) {
  const std::lock_guard lock(mutex_);
  if (output.empty()) throw InputError("the name of an output is empty");
  const fs::path destination = destination_of(output);
  if (outputs_.contains(destination)) refuse(output, "it is named for two outputs");

  std::error_code error;
  const fs::file_status entry = fs::symlink_status(destination, error);
  if (!fs::status_known(entry)) refuse(output, error.message());
  if (fs::exists(entry)) {
    const fs::file_status target = fs::status(destination, error);
    if (fs::is_directory(target)) refuse(output, "it is a folder");
    if (fs::is_other(target)) refuse(output, "it is not a regular file");
    for (const fs::path& input : inputs_) {
      if (fs::equivalent(destination, input, error)) {
        refuse(output, fmt::format("it is the input {}", input.string()));
      }
    }
    if (!force_) refuse(output, kExists);
  }

  // Permission bits do not tell: quotas, network file systems and root have their own rules.
  const fs::path trial = make_hidden_folder(destination.parent_path());
  if (trial.empty()) {
    refuse(output, "its folder is not writable: " + std::generic_category().message(errno));
  }
  fs::remove(trial, error);
  outputs_[destination].given = output;
}

fs::path OutputFiles::stage(const fs::path& output) {
  const std::lock_guard lock(mutex_);
  const auto found = outputs_.find(destination_of(output));
  if (found == outputs_.end()) throw Error(output.string() + " was not declared as an output");
  const fs::path folder = found->first.parent_path();
  if (!staging_.contains(folder)) {
    const fs::path hidden = make_hidden_folder(folder);
    if (hidden.empty()) fail_to_write(output, errno);
    staging_[folder] = hidden;
  }
  return found->second.staged = staging_[folder] / output.filename();
}

void OutputFiles::commit() {
  const std::lock_guard lock(mutex_);
  // A file system that writes lazily reports a full disk only here.
  for (const auto& [destination, output] : outputs_) {
    if (output.staged.empty()) continue;
    const File file(std::fopen(output.staged.c_str(), "re"));
    if (!file || fsync(fileno(file.get())) != 0) fail_to_write(output.given, errno);
  }

  // Names are claimed by exclusive creation, which works everywhere. NFS cannot rename without
  // replacing, and exFAT has no hard links.
  std::set<fs::path> claimed;
  try {
    for (const auto& [destination, output] : outputs_) {
      if (force_ || output.staged.empty()) continue;
      if (!File(std::fopen(destination.c_str(), "wxe"))) {
        if (errno == EEXIST) refuse(output.given, kExists);
        fail_to_write(output.given, errno);
      }
      claimed.insert(destination);
    }
    for (auto& [destination, output] : outputs_) {
      if (output.staged.empty()) continue;
      if (std::rename(output.staged.c_str(), destination.c_str()) != 0) {
        fail_to_write(output.given, errno);
      }
      claimed.erase(destination);
      output.staged.clear();
    }
  } catch (...) {
    for (const fs::path& path : claimed) unlink(path.c_str());
    throw;
  }
  remove_staging();
}

}  // namespace smalti
